package checkpoint

import (
	"encoding/json"
	"slices"

	"github.com/podfit/podfit/internal/document"
	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender"
)

// owned is a workload, and the resources that own it.
type owned struct {
	workload   recommender.Workload
	owners     []recommender.Workload
	containers []string
}

func decodeOwned(from *document.Object) (*owned, error) {
	type named struct{ Name string }
	type podOwner struct {
		Template struct {
			Spec struct{ Containers, InitContainers []named }
		}
	}
	var decoded struct {
		Metadata struct{ OwnerReferences []reference }
		Spec     struct {
			podOwner
			JobTemplate struct{ Spec podOwner }
		}
	}
	if err := json.Unmarshal(from.JSON, &decoded); err != nil {
		return nil, err
	}
	namespace := from.Metadata.Namespace
	o := &owned{workload: (&reference{from.APIVersion, from.Kind, from.Metadata.Name}).in(namespace)}
	if len(decoded.Metadata.OwnerReferences) == 0 {
		return o, nil
	}
	for _, owner := range decoded.Metadata.OwnerReferences {
		o.owners = append(o.owners, owner.in(namespace))
	}
	own, jobs := &decoded.Spec.Template.Spec, &decoded.Spec.JobTemplate.Spec.Template.Spec
	for _, c := range slices.Concat(own.Containers, own.InitContainers, jobs.Containers, jobs.InitContainers) {
		o.containers = append(o.containers, c.Name)
	}
	return o, nil
}

// owners finds the workloads beneath a VerticalPodAutoscaler's target.
type owners struct {
	beneath map[recommender.Workload][]*owned
	// listed is the namespaces of which the dump has workloads, and so would have an operator's.
	listed map[string]bool
}

func ownersOf(objects []object) owners {
	all := owners{map[recommender.Workload][]*owned{}, map[string]bool{}}
	for _, o := range objects {
		if o.owned == nil {
			continue
		}
		all.listed[o.owned.workload.Namespace] = true
		for _, owner := range o.owned.owners {
			all.beneath[owner] = append(all.beneath[owner], o.owned)
		}
	}
	return all
}

// place returns a copy of a checkpoint for each workload of its target that has its container.
func (o owners) place(c Checkpoint, target recommender.Workload) (placed []Checkpoint) {
	for _, child := range o.beneath[target] {
		if c.Workload = child.workload; len(child.containers) == 0 || slices.Contains(child.containers, c.Container) {
			placed = append(placed, c)
		}
	}
	if len(placed) > 0 {
		return placed
	}
	c.Workload = target
	c.MayBeOperator = target.Name != "" && !kinds.Is(target.Kind, kinds.Service|kinds.Job) && !o.listed[target.Namespace]
	return []Checkpoint{c}
}
