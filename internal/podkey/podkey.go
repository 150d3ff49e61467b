// Package podkey decides under which keys a pod's history is kept. It takes plain
// values, so that live pods and Prometheus's labels give the same keys.
package podkey

import (
	"cmp"
	"strings"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender"
)

// Pod is what a pod's workload depends on.
type Pod struct {
	// Owner is the pod's last controller, past any ReplicaSet or Job, or else the pod itself.
	Owner recommender.Workload
	// Controller is the name of the pod's own controller; empty if it has none.
	Controller string
	// Label returns the value of one of the pod's labels, or "".
	Label func(key string) string
}

const (
	leaderWorkerSetLabel   = "leaderworkerset.sigs.k8s.io/name"
	replicatedJobLabel     = "jobset.sigs.k8s.io/replicatedjob-name"
	deploymentConfigLabel  = "deploymentconfig"
	sparkRoleLabel         = "spark-role"
	sparkAppLabel          = "spark-app-name"
	sparkOperatorAppLabel  = "sparkoperator.k8s.io/app-name"
	sparkScheduledAppLabel = "sparkoperator.k8s.io/scheduled-app-name"
)

// RoleLabels returns the labels that [Workload] reads, apart from those of groupBy.
func RoleLabels() []string {
	return []string{
		leaderWorkerSetLabel, replicatedJobLabel, deploymentConfigLabel,
		sparkRoleLabel, sparkAppLabel, sparkOperatorAppLabel, sparkScheduledAppLabel,
	}
}

// Workload returns the key that a pod shares with the others of its role. The first
// label of groupBy that it has names the key, unless its owner outlives its pods.
func Workload(pod Pod, groupBy []string) recommender.Workload {
	if kinds.Is(pod.Owner.Kind, kinds.Lasting) {
		if !kinds.Is(pod.Owner.Kind, kinds.NamedPods) {
			return pod.Owner
		}
		// The leaders share the StatefulSet of the set's name. Each group's workers have their own.
		if set := pod.Label(leaderWorkerSetLabel); set != "" && set != pod.Owner.Name {
			return pod.key("LeaderWorkerSet", set, "worker")
		}
		return pod.Owner
	}
	for _, label := range groupBy {
		if value := pod.Label(label); value != "" {
			return pod.key("Group", label+"="+value, "")
		}
	}
	return pod.byRole()
}

// byRole is for owners that hold several roles, or are replaced at each rollout or run.
func (p *Pod) byRole() recommender.Workload {
	switch p.Owner.Kind {
	case "JobSet":
		return p.key("JobSet", p.Owner.Name, cmp.Or(p.Label(replicatedJobLabel), p.replicatedJob()))
	case "ReplicationController":
		if config := p.Label(deploymentConfigLabel); config != "" && strings.HasPrefix(p.Owner.Name, config+"-") {
			return p.key("DeploymentConfig", config, "")
		}
	}
	// The operator gives each run of a schedule another name.
	app := cmp.Or(p.Label(sparkScheduledAppLabel), p.Label(sparkOperatorAppLabel), p.Label(sparkAppLabel))
	switch role := p.Label(sparkRoleLabel); {
	case app != "" && role == "driver":
		return p.key("SparkApplication", app, "")
	case app != "" && role == "executor":
		return p.key("SparkApplication", app, role)
	}
	return p.Owner
}

// replicatedJob reads the role from the name of a JobSet's Job, which is SET-ROLE-INDEX.
// Prometheus seldom has a pod's labels.
func (p *Pod) replicatedJob() string {
	rest, ofSet := strings.CutPrefix(p.Controller, p.Owner.Name+"-")
	if end := strings.LastIndexByte(rest, '-'); ofSet && end > 0 {
		return rest[:end]
	}
	return ""
}

// key joins a role to a name with a colon, which no object's name has.
func (p *Pod) key(kind, name, role string) recommender.Workload {
	if role != "" {
		name += ":" + role
	}
	return recommender.Workload{Namespace: p.Owner.Namespace, Kind: kind, Name: name}
}
