#!/usr/bin/env bash
# `go install` works from a clean clone and from a module zip, with only Go on PATH.
source "$(dirname "$0")/common.sh"
need go git bash zsh fish
module="$(cd "$repo" && go list -m)"
downloads="$(go env GOMODCACHE)/cache/download"
# -trimpath only lets these builds share the release's cache.
only_go=(env PATH="$(go env GOROOT)/bin" GOFLAGS="-trimpath -buildvcs=false")

clone "$work/clone"
(cd "$work/clone" && "${only_go[@]}" GOBIN="$work/from-clone" go install ./cmd/patchbay)

# Go holds a zip from this folder to the same rules as one from a real proxy, which leaves out nested modules.
versions="$work/proxy/$module/@v"
mkdir -p "$versions"
git -C "$work/clone" archive --format=zip --prefix="$module@v0.0.1/" -o "$versions/v0.0.1.zip" HEAD -- . ":!bench"
cp "$work/clone/go.mod" "$versions/v0.0.1.mod"
echo '{"Version":"v0.0.1"}' > "$versions/v0.0.1.info"
echo v0.0.1 > "$versions/list"
rm -rf "$work/clone"
(cd "$work" && "${only_go[@]}" GOBIN="$work/from-zip" GOMODCACHE="$work/modules" GOSUMDB=off GOPROXY="file://$work/proxy,file://$downloads" \
  go install "$module/cmd/patchbay@latest" 2> "$work/log") || fail "$(cat "$work/log")"
chmod -R u+w "$work/modules" && rm -rf "$work/modules"

main_job "$work/from-clone/patchbay"
main_job "$work/from-zip/patchbay"
has '^patchbay v0.0.1 ' "$work/from-zip/patchbay" version

PATH="$work/from-zip:$PATH"
has '^doctor$' bash -c 'source /usr/share/bash-completion/bash_completion; source <(patchbay completion bash)
  COMP_LINE="patchbay doc" COMP_POINT=12 COMP_WORDS=(patchbay doc) COMP_CWORD=1; __patchbay_bash_autocomplete; echo "${COMPREPLY[@]}"'
has '^--http-addr' fish --no-config -c 'patchbay completion fish | source; complete --do-complete "patchbay serve --ht"'
has '^_patchbay$' zsh -fc 'autoload compinit; compinit -uD; source <(patchbay completion zsh); echo $_comps[patchbay]'
