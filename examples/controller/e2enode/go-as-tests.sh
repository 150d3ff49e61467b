#!/usr/bin/env bash
# ko runs this in place of go. Its -trimpath and CGO_ENABLED=0 would have the Kubernetes libraries
# compiled once more, so this builds as the tests do, and has the C linker make the program static.
set -euo pipefail
[[ $1 == build ]] || exec go "$@"

args=()
for arg in "${@:2}"; do
	[[ $arg == -trimpath ]] || args+=("$arg")
done
CGO_ENABLED=1 exec go build -ldflags '-s -linkmode external -extldflags "-static -Wl,--no-warnings"' "${args[@]}"
