#!/usr/bin/env bash
# Usage: all.sh [CHECK...]
# Runs the checks that are too slow for `make test`, on what is committed. Each is a script in this folder.
set -euo pipefail
cd "$(dirname "$0")"

checks=("$@")
[ $# -gt 0 ] || checks=(install systemd compose image wasi-idle binaries)
failed=()
for check in "${checks[@]}"; do
  echo "== $check"
  "./$check.sh" || failed+=("$check")
done
[ ${#failed[@]} -eq 0 ] || { echo "FAILED: ${failed[*]}"; exit 1; }
echo "passed: ${checks[*]}"
