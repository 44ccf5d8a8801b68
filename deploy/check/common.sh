# Sourced by each check. It gives a folder, $work, and stops what `background` started.
set -euo pipefail
repo="$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)"
work="$(mktemp -d)"
token="a-token-for-release-checks"
started=()

finish() {
  for pid in "${started[@]}"; do stop "$pid"; done
  chmod -R u+w "$work"
  rm -rf "$work"
}
trap finish EXIT

fail() { echo "FAIL: $*" >&2; exit 1; }

need() {
  for program in "$@"; do
    command -v "$program" >/dev/null || fail "install $program; docs/releasing.md lists the packages"
  done
}

# background LOG COMMAND... sets $last to the process's id.
background() {
  "${@:2}" > "$1" 2>&1 &
  last=$!
  started+=("$last")
}

stop() {
  jobs -p | grep -qx "$1" || return 0
  kill "$1" 2>/dev/null || true
  wait "$1" || true
}

# await LOG PATTERN prints the first match.
await() {
  for _ in $(seq 3000); do
    grep -soEm1 "$2" "$1" && return
    sleep 0.1
  done
  cat "$1" >&2
  fail "gave up waiting for $2"
}

# has PATTERN COMMAND... fails unless the command succeeds and prints a match.
has() {
  local output
  output="$("${@:2}" 2>&1)" || fail "${*:2}: $output"
  grep -qE -- "$1" <<< "$output" || fail "${*:2} printed no $1: $output"
}

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

clone() { git clone --quiet "$repo" "$1"; }

# main_job COMMAND... starts Patchbay in an empty home and folder, loads the page, and chats through a scripted engine.
main_job() (
  need curl node
  local home link
  home="$(mktemp -d -p "$work")"
  mkdir "$home/project" && cd "$home/project"
  started=()
  trap 'for pid in "${started[@]}"; do stop "$pid"; done' EXIT
  local patchbay=(env -i HOME="$home" "$@")
  background "$home/log" "${patchbay[@]}" --http-addr 127.0.0.1:0 --engine "Echo='$(command -v node)' '$repo/deploy/check/echo-engine.mjs'"
  link="$(await "$home/log" 'http://127.0.0.1:[0-9]+/#token=')"
  await "$home/log" 'agent connected' > /dev/null
  has '<title>Patchbay' curl -fsS "${link%#*}"
  has '^heard ping$' "${patchbay[@]}" ask --gateway "${link%#*}" ping
  has 'agent.db, gateway.db, gateway.journal.db, skills, token' "${patchbay[@]}" backup "$home/backup.tar.gz"
)
