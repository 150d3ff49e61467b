package prometheus

import (
	"context"
	"slices"

	"github.com/podfit/podfit/recommender"
)

// intermediaries is the kinds whose own controller is a pod's workload.
var intermediaries = []struct {
	kind   string
	owners *metric
}{{"ReplicaSet", replicaSetOwner}, {"Job", jobOwner}}

// owners is who controlled what around a part.
type owners struct {
	pods   facts
	byKind map[string]facts // for the intermediaries
}

func (r *reader) owners(ctx context.Context, pods set[object]) (owners, error) {
	found := owners{byKind: map[string]facts{}}
	var err error
	if found.pods, err = r.soughtFacts(ctx, r.layout[podOwner], ownerLabels, pods); err != nil {
		return owners{}, err
	}
	for _, between := range intermediaries {
		wanted := set[object]{}
		for pod, all := range found.pods {
			for _, owner := range all {
				if kind, name := controller(owner); kind == between.kind {
					wanted.add(object{pod.namespace, name})
				}
			}
		}
		if found.byKind[between.kind], err = r.soughtFacts(ctx, r.layout[between.owners], ownerLabels, wanted); err != nil {
			return owners{}, err
		}
	}
	return found, nil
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
		kind, name = controller(during(controllers, life))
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
	for _, between := range intermediaries {
		if kind != between.kind {
			continue
		}
		topKind, topName, known := controllerOf(o.byKind[kind], object{pod.namespace, name}, life)
		if !known {
			return recommender.Workload{}, false
		}
		if topKind != "" {
			kind, name = topKind, topName
		}
		break
	}
	return recommender.NewWorkload(pod.namespace, "", kind, name), true
}
