# A cgroup that holds a process, as the caller's does, cannot pass controllers on.
# So the test's cgroup lies at the top, and each process is in a leaf.

test_cgroup_folders() {
	echo "/sys/fs/cgroup/$PODFIT_E2E_CGROUP"
}

pass_controllers_on() {
	echo +cpu +cpuset +memory +pids >"$1/cgroup.subtree_control"
}

enter_cgroup() {
	mkdir -p "$1"
	echo $$ >"$1/cgroup.procs"
}

enter_test_cgroup() {
	pass_controllers_on /sys/fs/cgroup
	enter_cgroup "$(test_cgroup_folders)/test"
	pass_controllers_on "$(test_cgroup_folders)"
	echo $((100 * cpu_advantage)) >"$(test_cgroup_folders)/cpu.weight"
}

enter_node_cgroup() {
	enter_cgroup "$(test_cgroup_folders)/$1"
}

mount_node_cgroup() {
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
	enter_cgroup /sys/fs/cgroup/daemons
	pass_controllers_on /sys/fs/cgroup
	mkdir /sys/fs/cgroup/node
}
