# New cgroups lie below the caller's own, whose limits therefore go on to hold.

# hierarchies prints the controllers of each hierarchy, and the caller's cgroup in it.
hierarchies() {
	awk -F: '$2 != "" { print $2, $3 }' /proc/self/cgroup
}

own_folders() {
	hierarchies | while read -r controllers path; do
		echo "/sys/fs/cgroup/${controllers#name=}$path"
	done
}

test_cgroup_folders() {
	own_folders | sed "s|\$|/$PODFIT_E2E_CGROUP|"
}

make_cgroups() {
	for folder in $(own_folders); do
		mkdir "$folder/$1"
		# A cpuset takes no process until it has cores and memory.
		for file in cpuset.cpus cpuset.mems; do
			[[ ! -e $folder/$file ]] || cat "$folder/$file" >"$folder/$1/$file"
		done
	done
}

enter_cgroups() {
	make_cgroups "$1"
	for folder in $(own_folders); do
		echo $$ >"$folder/$1/cgroup.procs"
	done
}

enter_test_cgroup() {
	enter_cgroups "$PODFIT_E2E_CGROUP"
	for folder in $(own_folders); do
		[[ ! -e $folder/cpu.shares ]] || echo $((1024 * cpu_advantage)) >"$folder/cpu.shares"
	done
}

enter_node_cgroup() {
	enter_cgroups "$1"
}

mount_node_cgroup() {
	mount -t tmpfs tmpfs /sys/fs/cgroup
	hierarchies | while read -r controllers _; do
		mount --mkdir -t cgroup -o "${controllers/name=/none,name=}" cgroup "/sys/fs/cgroup/${controllers#name=}"
	done
	make_cgroups node
}
