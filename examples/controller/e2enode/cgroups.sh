# Each version of cgroups has a file with these functions:
#   test_cgroup_folders   prints where the test's cgroup lies
#   enter_test_cgroup     makes it and moves the caller there
#   enter_node_cgroup     does the same for a node, within the test's
#   mount_node_cgroup     mounts that as the root of a new cgroup namespace, and makes the kubelet's cgroupRoot
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
	source "$(dirname "${BASH_SOURCE[0]}")/cgroup-v2.sh"
else
	source "$(dirname "${BASH_SOURCE[0]}")/cgroup-v1.sh"
fi

# Known usage stays known on a busy machine only if the pods get their CPU. This multiplies the default weight.
cpu_advantage=32

# remove_test_cgroup waits up to a minute for killed processes to leave.
remove_test_cgroup() {
	local deadline=$((SECONDS + 60))
	for folder in $(test_cgroup_folders); do
		while [[ -d $folder ]] && ! find "$folder" -type d -delete 2>/dev/null; do
			((SECONDS < deadline)) || { echo "could not remove $folder" >&2; exit 1; }
			sleep 0.2
		done
	done
}
