apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupRoot: /node
failCgroupV1: false
failSwapOn: false
# The machine's memory, disks, firewall and limits are not the node's to manage.
enforceNodeAllocatable: []
evictionHard: {memory.available: "0%"}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
hairpinMode: none
oomScoreAdj: 0
maxOpenFiles: 20000
volumePluginDir: /var/lib/kubelet/volume-plugins
resolvConf: ""
healthzPort: 0
