#!/usr/bin/env bash
# The Dockerfile builds with buildah, and what is in the image runs. It needs root, and neither Docker nor a registry.
source "$(dirname "$0")/common.sh"
need go git buildah curl python3 chroot
[ "$(id -u)" = 0 ] || fail "run this as root"
buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker # the OCI format has no HEALTHCHECK

# In place of the golang image: an empty one, into which this machine's /usr and Go are mounted.
mkdir -p "$work"/go/{tmp,etc/ssl/certs}
for folder in bin lib lib64; do ln -s "usr/$folder" "$work/go/$folder"; done
cp /etc/ssl/certs/ca-certificates.crt "$work/go/etc/ssl/certs"
stand_in="$("${buildah[@]}" from scratch)"
"${buildah[@]}" copy --quiet "$stand_in" "$work/go" /
"${buildah[@]}" config --env PATH=/goroot/bin:/usr/bin --env GOMODCACHE=/modules --env GOCACHE=/cache --env GOPROXY=off --env HOME=/tmp "$stand_in"
"${buildah[@]}" commit --quiet "$stand_in" localhost/go > /dev/null
clone "$work/clone"
(cd "$work/clone" && go mod download)
"${buildah[@]}" build --quiet --pull-never --build-arg GO_IMAGE=localhost/go --build-arg TARGETARCH="$(go env GOARCH)" --build-arg VERSION=v0.0.1-check -t localhost/patchbay \
  -v /usr:/usr:ro -v "$(go env GOROOT):/goroot:ro" -v "$(go env GOMODCACHE):/modules" -v "$(go env GOCACHE):/cache" "$work/clone" > /dev/null

setting() { "${buildah[@]}" inspect --type image --format "$1" localhost/patchbay; }
has '^10001:10001 map\[/var/lib/liveagent:\{\}\] CMD$' setting '{{.Docker.Config.User}} {{.Docker.Config.Volumes}} {{index .Docker.Config.Healthcheck.Test 0}}'
has '^PORT=8080$' setting '{{range .Docker.Config.Env}}{{println .}}{{end}}'
root="$("${buildah[@]}" mount "$("${buildah[@]}" from --pull-never localhost/patchbay)")"
volume="$root/var/lib/liveagent"
has '^etc/ssl/certs/ca-certificates.crt usr/bin/patchbay $' sh -c "find '$root' ! -type d -printf '%P\n' | sort | tr '\n' ' '"
has '^10001:10001 700$' stat -c '%u:%g %a' "$volume"

# What an engine would run: the image's own user, variables and commands, in its root.
read -ra variables <<< "$(setting '{{range .Docker.Config.Env}}{{.}} {{end}}')"
read -ra entrypoint <<< "$(setting '{{range .Docker.Config.Entrypoint}}{{.}} {{end}}')"
read -ra command <<< "$(setting '{{range .Docker.Config.Cmd}}{{.}} {{end}}')"
read -ra health <<< "$(setting '{{range slice .Docker.Config.Healthcheck.Test 1}}{{.}} {{end}}')"
port="$(free_port)"
inside=(env -i "${variables[@]}" HOME=/ PORT="$port" LIVEAGENT_GATEWAY_TOKEN="$token" "$(command -v chroot)" --userspec "$(setting '{{.Docker.Config.User}}')" "$root")
serve() {
  background "$work/log" "${inside[@]}" "${entrypoint[@]}" "${command[@]}"
  await "$work/log" 'gateway listening' > /dev/null
  has '^ready$' "${inside[@]}" "${health[@]}"
  has '书房的电脑' curl -fsS -H "Authorization: Bearer $token" "http://127.0.0.1:$port/api/agents"
}
refuses() {
  ! "${inside[@]}" "${@:2}" > "$work/refusal" 2>&1 || fail "${*:2} succeeded"
  [ "$(wc -l < "$work/refusal")" = 1 ] && grep -qE "$1" "$work/refusal" || fail "${*:2} printed $(cat "$work/refusal")"
}

# A volume as LiveAgent leaves it, at first with the wrong owner.
python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' "$volume/gateway.db" \
  < "$repo/adapters/gormstore/testdata/liveagent-gateway.sql"
refuses 'gateway.db: permission denied.*uid 10001' "${entrypoint[@]}" "${command[@]}"
refuses 'cannot be made in /etc: permission denied' "${entrypoint[@]}" serve --data-dir /etc/patchbay
chown -R 10001:10001 "$volume"
serve
has '^Uid:\s10001\s' cat "/proc/$last/status"
has '<title>Patchbay' curl -fsS "http://127.0.0.1:$port/"
has 'ok +WebSocket' "${inside[@]}" "${entrypoint[@]}" doctor
refuses 'another gateway is using it' "${entrypoint[@]}" "${command[@]}"
"${inside[@]}" "${entrypoint[@]}" backup - > "$work/backup.tar.gz"
stop "$last"
refuses 'cannot reach' "${health[@]}"

find "$volume" -mindepth 1 -delete
"${inside[@]}" "${entrypoint[@]}" restore - < "$work/backup.tar.gz"
serve
