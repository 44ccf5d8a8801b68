#!/usr/bin/env bash
# The release is reproducible, stripped and static, and its Linux binaries do the main job.
source "$(dirname "$0")/common.sh"
need go git file qemu-aarch64 qemu-arm
export VERSION=v0.0.1-check

clone "$work/one"
"$work/one/deploy/release.sh"
release="$work/one/build/release"
(cd "$release" && sha256sum --check --quiet SHA256SUMS && ls -l)

has 'x86-64.*statically linked.*, stripped' file "$release/patchbay-linux-amd64"
has 'aarch64.*statically linked.*, stripped' file "$release/patchbay-linux-arm64"
has 'ARM, EABI5.*statically linked.*, stripped' file "$release/patchbay-linux-armv7"
has 'Mach-O 64-bit x86_64' file "$release/patchbay-darwin-amd64"
has 'Mach-O 64-bit arm64' file "$release/patchbay-darwin-arm64"
has 'PE32\+ executable.*x86-64' file "$release/patchbay-windows-amd64.exe"

has "^patchbay $VERSION linux/amd64 " "$release/patchbay-linux-amd64" version
main_job "$release/patchbay-linux-amd64"
main_job "$(command -v qemu-aarch64)" "$release/patchbay-linux-arm64"
main_job "$(command -v qemu-arm)" "$release/patchbay-linux-armv7"

# Again, from another folder that has no .git, with settings that must not count.
mkdir "$work/another place"
git -C "$work/one" archive HEAD | tar -x -C "$work/another place"
TZ=Asia/Tokyo GOAMD64=v3 CGO_ENABLED=1 "$work/another place/deploy/release.sh" > /dev/null
diff "$release/SHA256SUMS" "$work/another place/build/release/SHA256SUMS" || fail "a second release differs"
# Those two shared compiled packages, so one platform is also built from nothing.
GOCACHE="$work/cache" "$work/another place/deploy/build.sh" linux/amd64 "$work/uncached"
cmp "$work/uncached" "$release/patchbay-linux-amd64" || fail "a build with an empty cache differs"
