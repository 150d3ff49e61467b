package prometheus

import (
	"context"
	"maps"
	"slices"

	"github.com/podfit/podfit/recommender"
)

// intermediaries is the kinds whose own controller is a pod's workload.
var intermediaries = map[string]*metric{"ReplicaSet": replicaSetOwner, "Job": jobOwner}

// maxOwners ends a chain of owners that is a cycle. Real ones have two links.
const maxOwners = 8

// owners is who controlled what around a part.
type owners struct {
	pods   facts
	byKind map[string]facts // for the intermediaries
}

func (r *reader) owners(ctx context.Context, pods set[object]) (owners, error) {
	ofPods, err := r.soughtFacts(ctx, r.layout[podOwner], ownerLabels, pods)
	if err != nil {
		return owners{}, err
	}
	found := owners{pods: ofPods, byKind: map[string]facts{}}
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
	switch {
	case !known:
		return recommender.Workload{}, false
	case kind == "":
		kind, name = "Pod", pod.name
	case kind == "Node":
		return recommender.StaticPodWorkload(pod.namespace, pod.name, name), true
	}
	for range maxOwners {
		nextKind, nextName, known := controllerOf(o.byKind[kind], object{pod.namespace, name}, life)
		if !known && intermediaries[kind] != nil {
			break
		}
		if nextKind == "" {
			return recommender.NewWorkload(pod.namespace, "", kind, name), true
		}
		kind, name = nextKind, nextName
	}
	return recommender.Workload{}, false
}
