#!/usr/bin/env bash
# Runs a command as root in namespaces and cgroups of its own, where it can
# start kubelets without touching the machine. Nothing of it is left afterwards.
set -euo pipefail
source "$(dirname "$0")/cgroups.sh"

# The second half runs as process 1, whose end is the end of all the others.
if [[ $$ == 1 ]]; then
	enter_test_cgroup
	mount --no-mtab -t tmpfs tmpfs /run # where mount itself keeps notes
	export TMPDIR=/dev/shm
	mount -t tmpfs tmpfs "$TMPDIR"

	# A kubelet writes these settings, which no namespace keeps apart.
	for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
		kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
		copy=$(mktemp)
		cat "/proc/sys/$setting" >"$copy"
		mount --bind "$copy" "/proc/sys/$setting"
	done

	ip link set lo up
	"$@"
	exit
fi

export PODFIT_E2E_CGROUP=podfit-e2e-$$
clean_up() {
	jobs -rp | xargs -r kill -KILL
	remove_test_cgroup
}
trap clean_up EXIT
unshare --net --mount --pid --uts --ipc --mount-proc --fork --kill-child "$0" "$@" &
wait $!
