#!/bin/sh
# Usage: [VERSION=v1.2.3] release.sh
# Builds every platform's binary into build/release, with SHA256SUMS.
set -eu
cd "$(dirname "$0")/.."

VERSION="${VERSION:-$(git describe --tags --always --dirty)}"
export VERSION
rm -rf build/release

for platform in linux/amd64 linux/arm64 linux/armv7 darwin/amd64 darwin/arm64 windows/amd64 wasip1/wasm; do
  file="build/release/patchbay-${platform%/*}-${platform#*/}"
  case "$platform" in
    windows/*) file="$file.exe" ;;
    wasip1/*) file=build/release/patchbay.wasm ;;
  esac
  echo "$file $VERSION"
  deploy/build.sh "$platform" "$file"
done

cd build/release
if command -v sha256sum >/dev/null; then sha256sum patchbay*; else shasum -a 256 patchbay*; fi > SHA256SUMS
