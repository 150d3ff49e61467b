// Package podkey decides under which keys a pod's history is kept. It takes plain
// values, so that live pods and Prometheus's labels give the same keys.
package podkey

import (
	"cmp"
	"slices"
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

// Labels is the pod labels that a user has chosen to name workloads, and roles within them.
type Labels struct{ GroupBy, RoleBy []string }

// Keys returns all the labels that [Workload] reads.
func (l Labels) Keys() []string {
	return slices.Concat([]string{
		leaderWorkerSetLabel, replicatedJobLabel, deploymentConfigLabel,
		sparkRoleLabel, sparkAppLabel, sparkOperatorAppLabel, sparkScheduledAppLabel,
	}, l.GroupBy, l.RoleBy)
}

// GroupKind is the kind of a workload that a label or a caller has named.
const GroupKind = "Group"

// Workload returns the key that a pod shares with the others of its role. The first label of
// GroupBy that it has names the workload, whatever its owner, and the first of RoleBy its role there.
func Workload(pod Pod, labels Labels) recommender.Workload {
	if pod.Owner.Kind == kinds.StaticPod {
		return pod.Owner
	}
	workload := pod.byOwner()
	if label, value := first(labels.GroupBy, pod.Label); value != "" {
		workload = pod.key(GroupKind, label+"="+value, "")
	}
	return labels.Role(workload, pod.Label)
}

// Role adds the role that a pod's labels name, if any.
func (l Labels) Role(w recommender.Workload, label func(key string) string) recommender.Workload {
	_, role := first(l.RoleBy, label)
	return WithRole(w, role)
}

// WithRole adds a role, unless it is empty, after a colon, which no object's name has.
func WithRole(w recommender.Workload, role string) recommender.Workload {
	if role != "" && w.Name != "" {
		w.Name += ":" + role
	}
	return w
}

// WithoutRole returns the workload that a role is part of.
func WithoutRole(w recommender.Workload) recommender.Workload {
	w.Name, _, _ = strings.Cut(w.Name, ":")
	return w
}

func first(keys []string, label func(key string) string) (key, value string) {
	for _, key := range keys {
		if value := label(key); value != "" {
			return key, value
		}
	}
	return "", ""
}

func (p *Pod) byOwner() recommender.Workload {
	if !kinds.Is(p.Owner.Kind, kinds.Lasting) {
		return p.byRole()
	}
	// The leaders share the StatefulSet of the set's name. Each group's workers have their own.
	if set := p.Label(leaderWorkerSetLabel); kinds.Is(p.Owner.Kind, kinds.NamedPods) && set != "" && set != p.Owner.Name {
		return p.key("LeaderWorkerSet", set, "worker")
	}
	return p.Owner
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

func (p *Pod) key(kind, name, role string) recommender.Workload {
	return WithRole(recommender.Workload{Namespace: p.Owner.Namespace, Kind: kind, Name: name}, role)
}
