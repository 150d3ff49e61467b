# Functions for cgroup v1. New cgroups lie below the caller's own, whose limits
# therefore go on to hold.

# hierarchies prints the controllers of each hierarchy, and the caller's cgroup in it.
hierarchies() {
	awk -F: '$2 != "" { print $2, $3 }' /proc/self/cgroup
}

cgroup_folders() {
	hierarchies | while read -r controllers path; do
		echo "/sys/fs/cgroup/${controllers#name=}$path"
	done
}

make_cgroups() {
	for folder in $(cgroup_folders); do
		mkdir "$folder/$1"
		# A cpuset takes no process until it has cores and memory.
		for file in cpuset.cpus cpuset.mems; do
			[[ ! -e $folder/$file ]] || cat "$folder/$file" >"$folder/$1/$file"
		done
	done
}

enter_cgroups() {
	make_cgroups "$1"
	for folder in $(cgroup_folders); do
		echo $$ >"$folder/$1/cgroup.procs"
	done
}

# remove_cgroups waits up to a minute for killed processes to leave.
remove_cgroups() {
	local deadline=$((SECONDS + 60))
	for folder in $(cgroup_folders); do
		while [[ -d $folder/$1 ]] && ! find "$folder/$1" -type d -delete 2>/dev/null; do
			((SECONDS < deadline)) || { echo "could not remove $folder/$1" >&2; exit 1; }
			sleep 0.2
		done
	done
}
