package prometheus

// The labels that podfit reads, under their usual names.
const (
	namespaceLabel = "namespace"
	podLabel       = "pod"
	containerLabel = "container"
	nodeLabel      = "node"
	resourceLabel  = "resource"
	instanceLabel  = "instance"

	ownerKindLabel    = "owner_kind"
	ownerNameLabel    = "owner_name"
	isControllerLabel = "owner_is_controller"
)

// metric is a kind of series that podfit reads.
type metric struct {
	name string
	// initName is the same metric for init containers, native sidecars among them.
	initName string
	// filter is a matcher that leaves out the series of no interest.
	filter string
	// subject is the label that names the object that a series is about.
	subject string
	// says is the labels that hold the information. Without any, the value does.
	says []string
	// cAdvisor is set for the kubelet's metrics. The rest are from kube-state-metrics.
	cAdvisor bool
}

const (
	cpuAndMemory      = `resource=~"cpu|memory"`
	extendedResources = `resource!~"cpu|memory|pods|ephemeral_storage|hugepages_.*|attachable_volumes_.*"`
	oomKilled         = `reason="OOMKilled"`
)

var (
	ownerLabels = []string{ownerKindLabel, ownerNameLabel, isControllerLabel}

	cpuUsage     = &metric{name: "container_cpu_usage_seconds_total", filter: `cpu=~"total|"`, subject: podLabel, cAdvisor: true}
	memoryUsage  = &metric{name: "container_memory_working_set_bytes", subject: podLabel, cAdvisor: true}
	memoryRSS    = &metric{name: "container_memory_rss", subject: podLabel, cAdvisor: true}
	activeFiles  = &metric{name: "container_memory_total_active_file_bytes", subject: podLabel, cAdvisor: true}
	cpuPeriods   = &metric{name: "container_cpu_cfs_periods_total", subject: podLabel, cAdvisor: true}
	cpuThrottled = &metric{name: "container_cpu_cfs_throttled_periods_total", subject: podLabel, cAdvisor: true}

	podOwner                   = &metric{name: "kube_pod_owner", subject: podLabel, says: ownerLabels}
	replicaSetOwner            = &metric{name: "kube_replicaset_owner", subject: "replicaset", says: ownerLabels}
	replicationControllerOwner = &metric{name: "kube_replicationcontroller_owner", subject: "replicationcontroller", says: ownerLabels}
	jobOwner                   = &metric{name: "kube_job_owner", subject: "job_name", says: ownerLabels}
	podInfo                    = &metric{name: "kube_pod_info", subject: podLabel, says: []string{nodeLabel}}
	podLabels                  = &metric{name: "kube_pod_labels", subject: podLabel} // what it says depends on GroupBy
	podFinished                = &metric{name: "kube_pod_status_phase", filter: `phase=~"Succeeded|Failed"`, subject: podLabel}
	podCompletion              = &metric{name: "kube_pod_completion_time", subject: podLabel}

	nodeLabels      = &metric{name: "kube_node_labels", subject: nodeLabel} // what it says depends on the classifier
	nodeCapacity    = &metric{name: "kube_node_status_capacity", filter: cpuAndMemory, subject: nodeLabel}
	nodeDevices     = &metric{name: nodeCapacity.name, filter: extendedResources, subject: nodeLabel}
	nodeAllocatable = &metric{name: "kube_node_status_allocatable", filter: cpuAndMemory, subject: nodeLabel}
	machineCores    = &metric{name: "machine_cpu_cores", subject: nodeLabel, cAdvisor: true}
	machineMemory   = &metric{name: "machine_memory_bytes", subject: nodeLabel, cAdvisor: true}

	containerInfo     = containerMetric("info", "", "image_spec")
	containerRequests = containerMetric("resource_requests", cpuAndMemory)
	containerLimits   = containerMetric("resource_limits", cpuAndMemory)
	containerStarted  = containerMetric("state_started", "")
	containerRestarts = containerMetric("status_restarts_total", "")
	endedByOOM        = containerMetric("status_terminated_reason", oomKilled)
	lastEndedByOOM    = containerMetric("status_last_terminated_reason", oomKilled)
	lastEndedAt       = containerMetric("status_last_terminated_timestamp", "")
)

func containerMetric(name, filter string, says ...string) *metric {
	return &metric{name: "kube_pod_container_" + name, initName: "kube_pod_init_container_" + name, filter: filter, subject: podLabel, says: says}
}
