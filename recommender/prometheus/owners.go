package prometheus

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/recommender"
)

// intermediaries is the kinds whose own controller may be a pod's workload.
var intermediaries = map[string]*metric{"ReplicaSet": replicaSetOwner, "Job": jobOwner, replicationController: replicationControllerOwner}

const replicationController = "ReplicationController"

// maxOwners ends a chain of owners that is a cycle. Real ones have two links.
const maxOwners = 8

// owners is who controlled what around a part.
type owners struct {
	pods   facts
	byKind map[string]facts // for the intermediaries
	// labels says the values of a pod's labelKeys, where the server has any.
	labels    facts
	labelKeys []string
	chosen    podkey.Labels
}

func (r *reader) owners(ctx context.Context, pods set[object]) (owners, error) {
	ofPods, err := r.soughtFacts(ctx, r.layout[podOwner], ownerLabels, pods)
	if err != nil {
		return owners{}, err
	}
	found := owners{pods: ofPods, byKind: map[string]facts{}, chosen: podkey.Labels{GroupBy: r.config.GroupBy, RoleBy: r.config.RoleBy}}
	sc := r.layout[podLabels]
	found.labelKeys = slices.DeleteFunc(found.chosen.Keys(), func(key string) bool { return !sc.has(sc.stateLabelName(key)) })
	if len(found.labelKeys) > 0 {
		if found.labels, err = r.soughtFacts(ctx, sc, sc.stateLabelNames(found.labelKeys), pods); err != nil {
			return owners{}, err
		}
	}
	for kind := range intermediaries {
		found.byKind[kind] = facts{}
	}
	// What is read may name more intermediaries, such as the Job of a Job.
	for unread := []facts{ofPods}; len(unread) > 0; unread = unread[1:] {
		for kind, m := range intermediaries {
			more, err := r.soughtFacts(ctx, r.layout[m], ownerLabels, found.unknown(kind, unread[0]))
			if err != nil {
				return owners{}, err
			}
			if len(more) > 0 {
				maps.Copy(found.byKind[kind], more)
				unread = append(unread, more)
			}
		}
	}
	return found, nil
}

// unknown returns the controllers of a kind whose own owners are yet to be read.
func (o owners) unknown(kind string, owned facts) set[object] {
	wanted := set[object]{}
	for about, all := range owned {
		for _, owner := range all {
			ownerKind, name := controller(owner)
			if named := (object{about.namespace, name}); ownerKind == kind && o.byKind[kind][topic{object: named}] == nil {
				wanted.add(named)
			}
		}
	}
	return wanted
}

// controller reads an owner fact. kind is empty unless it names a controller.
func controller(owner *fact) (kind, name string) {
	kind, name, isController := owner.says[0], owner.says[1], owner.says[2]
	if kind == "<none>" || name == "" || isController == "false" {
		return "", ""
	}
	return kind, name
}

// controllerOf tells an object without a controller from an unknown one.
func controllerOf(owned facts, o object, life span) (kind, name string, known bool) {
	all := owned[topic{object: o}]
	controllers := slices.DeleteFunc(slices.Clone(all), func(owner *fact) bool {
		kind, _ := controller(owner)
		return kind == ""
	})
	if len(controllers) > 0 {
		kind, name = controller(holding(controllers, life))
	}
	return kind, name, len(all) > 0
}

// workload returns a pod's key. Where a link is missing there is none, since
// a guess would file history under a wrong key.
func (o owners) workload(pod object, life span) (_ recommender.Workload, known bool) {
	kind, name, known := controllerOf(o.pods, pod, life)
	if !known {
		return recommender.Workload{}, false
	}
	key := podkey.Pod{Controller: name, Label: o.labelsOf(pod, life)}
	switch kind {
	case "":
		key.Owner = recommender.NewWorkload(pod.namespace, "", "Pod", pod.name)
	case "Node":
		key.Owner = recommender.StaticPodWorkload(pod.namespace, pod.name, name)
	default:
		key.Owner, known = o.lastOwner(kind, object{pod.namespace, name}, life)
	}
	return podkey.Workload(key, o.chosen), known
}

func (o owners) lastOwner(kind string, owner object, life span) (_ recommender.Workload, known bool) {
	for range maxOwners {
		nextKind, nextName, known := controllerOf(o.byKind[kind], owner, life)
		// A live pod names its DeploymentConfig in a label, and no other owner of such a controller.
		if kind == replicationController && nextKind != "DeploymentConfig" {
			nextKind, known = "", true
		}
		if !known && intermediaries[kind] != nil {
			break
		}
		if nextKind == "" {
			return recommender.NewWorkload(owner.namespace, "", kind, owner.name), true
		}
		kind, owner.name = nextKind, nextName
	}
	return recommender.Workload{}, false
}

func (o owners) labelsOf(pod object, life span) func(key string) string {
	all := o.labels[topic{object: pod}]
	listed := holding(all, life)
	if len(all) > 1 && life.from == life.to {
		// A role may come and go several times, so the nearest scrape decides.
		listed = slices.MinFunc(all, func(a, b *fact) int { return cmp.Compare(a.distanceTo(life.to), b.distanceTo(life.to)) })
	}
	return func(key string) string {
		if i := slices.Index(o.labelKeys, key); i >= 0 && listed != nil {
			return listed.says[i]
		}
		return ""
	}
}
