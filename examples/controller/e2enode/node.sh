#!/usr/bin/env bash
# Runs one node inside contain.sh: node.sh NAME NUMBER KUBECONFIG IMAGE...
# The node has the address 10.NUMBER.0.1, and its pods the rest of that /24.
# Each image is a file IMAGE.tar in the folder PODFIT_E2E_IMAGES.
# With RESERVED set it has a taint.
set -euo pipefail
cd "$(dirname "$0")"
source cgroups.sh
: "${PODFIT_E2E_CGROUP:?must run inside contain.sh}"

if [[ $1 != --unshared ]]; then
	enter_node_cgroup "$1"
	exec unshare --cgroup --mount ./node.sh --unshared "$@"
fi
name=$2 number=$3 kubeconfig=$4 images=("${@:5}")
address=10.$number.0.1

umount --recursive /sys/fs/cgroup
mount_node_cgroup

for folder in /run /var/lib /var/log; do
	mount -t tmpfs tmpfs $folder
done
# The node has 8Gi on any machine.
sed "s/^MemTotal:.*/MemTotal: $((8 << 20)) kB/" /proc/meminfo >/run/meminfo
mount --bind /run/meminfo /proc/meminfo
mount --make-rshared /

# Without a MAC address of its own, a bridge borrows a pod's. When that pod ends,
# the others lose their gateway for half a minute.
ip link add "$name" address "02:00:00:00:00:0$number" type bridge
ip address add "$address/24" dev "$name"
ip link set "$name" up
mkdir /run/cni
ln -s "$(dirname "$(command -v host-local)")" /run/cni/bin
cat >/run/cni/pods.conflist <<-END
	{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
		"type": "bridge", "bridge": "$name", "isDefaultGateway": true, "ipMasq": false,
		"ipam": {"type": "host-local", "subnet": "10.$number.0.0/24"}
	}]}
END

containerd --config containerd.toml &
for image in "${images[@]}"; do
	ctr --connect-timeout 1m --namespace k8s.io images import "$PODFIT_E2E_IMAGES/$image.tar"
done
exec kubelet --config kubelet.yaml --kubeconfig "$kubeconfig" --address "$address" --node-ip "$address" \
	--hostname-override "$name" --node-labels node.kubernetes.io/instance-type=test \
	${RESERVED:+--register-with-taints reserved=true:NoSchedule}
