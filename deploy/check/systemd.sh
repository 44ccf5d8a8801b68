#!/usr/bin/env bash
# The units pass systemd-analyze without a warning, and their command lines start a gateway and an agent that meet.
source "$(dirname "$0")/common.sh"
need go systemd-analyze
"$repo/deploy/build.sh" "linux/$(go env GOARCH)" "$work/patchbay"
for unit in "$repo"/deploy/systemd/*.service; do
  sed "s|/usr/local/bin/patchbay|$work/patchbay|" "$unit" > "$work/${unit##*/}"
done
gateway="$work/patchbay-gateway.service" agent="$work/patchbay-agent.service"

# An unknown key is only a warning, so any output fails.
complaints="$(systemd-analyze verify "$gateway" 2>&1 && XDG_RUNTIME_DIR="$work" systemd-analyze --user verify "$agent" 2>&1)" || fail "$complaints"
[ -z "$complaints" ] || fail "$complaints"

command_of() { sed -n "s|%h|$work|g; s|^ExecStart=|exec |p" "$1"; }
mkdir "$work/src"
echo "$token" > "$work/token"
background "$work/gateway.log" env -i CREDENTIALS_DIRECTORY="$work" STATE_DIRECTORY="$work/state" PATCHBAY_HTTP_ADDR=127.0.0.1:0 /bin/sh -c "$(command_of "$gateway")"
address="$(await "$work/gateway.log" '127.0.0.1:[0-9]+')"
background "$work/agent.log" env -i HOME="$work" PATCHBAY_GATEWAY="http://$address" PATCHBAY_TOKEN="$token" /bin/sh -c "$(command_of "$agent")"
await "$work/gateway.log" 'agent connected' > /dev/null
