#!/usr/bin/env bash
# Packs a release's archive, planward-TARGET.tar.gz, in the current directory.
# Usage: .ci/pack.sh DIRECTORY_OF_THE_BINARY TARGET TAG
set -euo pipefail
built=$1 target=$2 tag=$3
root=$(dirname "${BASH_SOURCE[0]}")/..
binary=planward
[[ $target != *windows* ]] || binary=planward.exe

# The Action finds its release by the version in Cargo.toml.
version=$("$built/$binary" --version)
if [[ $version != "planward ${tag#v}" ]]; then
  echo "error: the tag is $tag, but the binary is $version" >&2
  echo "help: change the version in Cargo.toml, then tag that commit" >&2
  exit 1
fi

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp "$built/$binary" "$root"/LICENSE-* "$stage"
mkdir "$stage/completions"
"$built/$binary" completions bash >"$stage/completions/planward.bash"
"$built/$binary" completions zsh >"$stage/completions/_planward"
"$built/$binary" completions fish >"$stage/completions/planward.fish"
"$built/$binary" completions powershell >"$stage/completions/planward.ps1"
tar -czf "planward-$target.tar.gz" -C "$stage" .
