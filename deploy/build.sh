#!/bin/sh
# Usage: [VERSION=v1.2.3] build.sh OS/ARCH FILE
# Builds a stripped binary without cgo, whose bytes depend only on the source, VERSION and Go's version.
set -eu
cd "$(dirname "$0")/.."

ldflags="-s -w -X main.release=${VERSION:-}"
if [ "$1" = wasip1/wasm ]; then
  # GORM's dialect imports a cgo driver whose stub takes the same name.
  ldflags="$ldflags -X github.com/ncruces/go-sqlite3/driver.driverName="
fi

arch="${1#*/}"
export GOOS="${1%/*}" GOARCH="${arch%v7}" CGO_ENABLED=0
export GOAMD64=v1 GOARM64=v8.0 GOARM=7 GOFLAGS=-mod=readonly GOWORK=off GOEXPERIMENT=
exec go build -trimpath -buildvcs=false -ldflags "$ldflags" -o "$2" ./cmd/patchbay
