// Package kinds is the one table of what podfit knows about each kind of workload.
package kinds

import "strings"

// StaticPod is the kind of a static pod's workload. Kubernetes has no such kind.
const StaticPod = "StaticPod"

// Traits is a set of facts about a kind.
type Traits uint8

const (
	// Service pods end only to be replaced, so their ends are not counted as runs.
	Service Traits = 1 << iota
	// Job pods run to completion, and may peak at their very end. See [IsJob] for a pod that can say so itself.
	Job
	// PerNode workloads have one pod on each node.
	PerNode
	// NamedPods keep their names when they are replaced.
	NamedPods
	// Intermediary kinds may have a controller of their own, which is then the pod's workload.
	Intermediary
	// Lasting kinds keep their name across rollouts and runs, and have pods of one role.
	Lasting
	// Unscalable kinds have no replica count that a Horizontal Pod Autoscaler could set.
	Unscalable
	// Declared kinds are built-in objects that hold a workload's template and annotations, whoever owns them.
	Declared
)

// Is reports whether a kind has any of the traits. A custom kind that shares a built-in
// kind's name has its group after a dot, as in "Job.batch.volcano.sh".
func Is(kind string, traits Traits) bool { return lookUp(kind).traits&traits != 0 }

// IsJob reports whether a pod runs to completion. Its restart policy says so or, where that is not known, its kind.
func IsJob(kind, restartPolicy string) bool {
	if restartPolicy == "" {
		return Is(kind, Job)
	}
	return restartPolicy != "Always" && !Is(kind, Service)
}

// Group returns the API group of a built-in kind.
func Group(kind string) (group string, builtIn bool) {
	row := lookUp(kind)
	return row.group, row.builtIn
}

type row struct {
	traits  Traits
	builtIn bool
	group   string
}

// lookUp is a switch rather than a map, since every sample passes through it.
func lookUp(kind string) row {
	switch kind {
	case "Deployment":
		return row{Service | Lasting | Declared, true, "apps"}
	case "ReplicaSet":
		return row{Service | Intermediary, true, "apps"}
	case "StatefulSet":
		return row{Service | Lasting | Declared | NamedPods, true, "apps"}
	case "DaemonSet":
		return row{Service | Lasting | Declared | PerNode | Unscalable, true, "apps"}
	case "Job":
		return row{Job | Intermediary | Unscalable, true, "batch"}
	case "CronJob":
		return row{Job | Lasting | Declared | Unscalable, true, "batch"}
	case "ReplicationController":
		return row{Service, true, ""}
	case "Pod":
		return row{Unscalable, true, ""}
	case StaticPod:
		return row{Service | Lasting | PerNode | Unscalable, true, ""}
	case "Rollout":
		return row{traits: Service | Lasting}
	case "JobSet", "SparkApplication", "TaskRun":
		return row{traits: Job}
	case "DeploymentConfig":
		return row{traits: Service}
	}
	// Other custom kinds go by their names.
	switch name, _, _ := strings.Cut(kind, "."); {
	case strings.HasSuffix(name, "Job"), strings.HasSuffix(name, "Workflow"):
		return row{traits: Job}
	case strings.HasPrefix(name, "StatefulSet"):
		return row{traits: NamedPods}
	}
	return row{}
}
