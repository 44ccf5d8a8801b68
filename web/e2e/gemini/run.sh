#!/bin/sh
# Runs gemini.spec.ts against the real Gemini CLI. That program calls outside hosts, so the whole
# test runs in a network namespace with only loopback, an empty environment and an empty home.
# Needs Linux with unshare and ip. GEMINI_CLI and PATCHBAY_BINARY name programs that exist already.
set -eu

version=0.61.0
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/home"

if [ -z "${GEMINI_CLI:-}" ]; then
  prefix="$PWD/node_modules/.cache/gemini-cli-$version"
  GEMINI_CLI="$prefix/node_modules/.bin/gemini"
  [ -x "$GEMINI_CLI" ] || npm install --prefix "$prefix" --ignore-scripts "@google/gemini-cli@$version"
fi

if [ -z "${PATCHBAY_BINARY:-}" ]; then
  PATCHBAY_BINARY="$scratch/patchbay"
  (cd .. && go build -o "$PATCHBAY_BINARY" ./cmd/patchbay)
fi

# Only root may make a network namespace without also making a user namespace.
as_root=
[ "$(id -u)" = 0 ] || as_root=--map-root-user

unshare -n $as_root env -i PATH="$PATH:/usr/sbin:/sbin" HOME="$scratch/home" CHROMIUM="${CHROMIUM:-}" \
  GEMINI_CLI="$GEMINI_CLI" PATCHBAY_BINARY="$PATCHBAY_BINARY" \
  sh -c 'ip link set lo up && exec node_modules/.bin/playwright test --project=gemini'
