#!/usr/bin/env bash
# The WASI gateway idles at under 5% of a core, alone, with agents, and with idle HTTP connections besides.
source "$(dirname "$0")/common.sh"
need go make python3
make -s -C "$repo" wasi wazero
"$repo/deploy/build.sh" "linux/$(go env GOARCH)" "$work/patchbay"
address="127.0.0.1:$(free_port)" seconds=20
mkdir "$work/data" "$work/project"
background "$work/log" "$repo/build/wazero" run -cachedir "$repo/build/wazero-cache" -listen "$address" -mount "$work/data:/data" \
  "$repo/build/patchbay.wasm" serve --token "$token" --data-dir /data
gateway="$last"
await "$work/log" 'gateway listening' > /dev/null

ticks() { awk '{ print $14 + $15 }' "/proc/$gateway/stat"; }
measure() {
  sleep 3
  local before tenths
  before="$(ticks)"
  sleep "$seconds"
  tenths=$(( ($(ticks) - before) * 1000 / (seconds * $(getconf CLK_TCK)) ))
  echo "$1: $((tenths / 10)).$((tenths % 10))% of a core, $(awk '/VmRSS/ { print int($2 / 1024) }' "/proc/$gateway/status") MiB"
  [ "$tenths" -lt 50 ] || fail "that is 5% or more"
}

measure "no links"
for n in $(seq 10); do
  background "$work/agent$n.log" "$work/patchbay" agent --gateway "http://$address" --token "$token" --data-dir "$work/agent$n" "$work/project"
  await "$work/agent$n.log" 'connected to the gateway' > /dev/null
done
measure "10 agents"
for _ in $(seq 100); do
  exec {connection}<> "/dev/tcp/${address/://}"
  printf 'GET /healthz HTTP/1.1\r\nHost: gateway\r\n\r\n' >&"$connection"
done
measure "10 agents and 100 idle connections"
