package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

// Plan is what each pod would be created with.
type Plan []PlannedPod

// PlannedPod is one pod as it is, and what would become of it.
type PlannedPod struct {
	*corev1.Pod
	Workload recommender.Workload
	// Nodes is the pod's node, or one for each class that it may run on.
	Nodes  []recommender.Node
	Advice []target.ContainerAdvice
	// Fitted is nil for a pod that is left alone.
	Fitted  []fit.Container
	Reasons []string
}

// change is one container's resources before and after.
type change struct {
	name          string
	before, after corev1.ResourceRequirements
	basis         recommender.Basis
}

// changes has the native sidecars and then the ordinary containers.
func (p *PlannedPod) changes() []change {
	var changes []change
	for container, role := range podspec.Containers(&p.Spec) {
		if role == podspec.Init {
			continue
		}
		c := change{name: container.Name, before: container.Resources, after: container.Resources}
		if p.Fitted != nil {
			c.after = p.Fitted[len(changes)].Resources
		}
		if p.Advice != nil {
			c.basis = basisOf(&p.Advice[len(changes)].Recommendation)
		}
		changes = append(changes, c)
	}
	return changes
}

func (p *PlannedPod) classes() []string {
	var classes []string
	for _, node := range p.Nodes {
		classes = append(classes, node.Class)
	}
	return classes
}

// reasons adds the bounds that changed a target before it was fitted, and the
// targets of a static pod, for whoever edits its manifest.
func (p *PlannedPod) reasons() []string {
	reasons := append([]string{}, p.Reasons...)
	for _, c := range p.Advice {
		var targets []string
		for res := range resourceCount {
			estimate, name := res.of(&c.Recommendation), res.key()
			if estimate.Status != recommender.StatusReady {
				continue
			}
			targets = append(targets, name+" "+res.quantity(estimate.Target))
			for _, words := range boundsInWords(res, estimate) {
				reasons = append(reasons, fmt.Sprintf("%s: %s target is %s", c.Name, name, words))
			}
		}
		if p.Workload.Kind == recommender.KindStaticPod && len(targets) > 0 {
			reasons = append(reasons, c.Name+": the targets are "+strings.Join(targets, ", "))
		}
	}
	return reasons
}

// WriteTable writes a row for each container, with the pod's reasons beside its rows.
func (p Plan) WriteTable(w io.Writer) error {
	g := grid{Columns: []column{
		{Title: "Namespace"}, {Title: "Pod"}, {Title: "Workload"}, {Title: "Node class"}, {Title: "Container"},
		{"CPU", true}, {"CPU limit", true}, {"Memory", true}, {"Memory limit", true}, {Title: "Basis"}, {Title: "Reasons"},
	}}
	changed := 0
	for _, pod := range p {
		if pod.Fitted != nil {
			changed++
		}
		g.Rows = append(g.Rows, pod.rows(len(g.Columns))...)
	}
	_, err := fmt.Fprintf(w, "%s\n%d of %s would change (now → planned).\n", g.tidy(), changed, count(len(p), "pod"))
	return err
}

func (p *PlannedPod) rows(width int) []gridRow {
	changes, reasons := p.changes(), p.reasons()
	rows := make([]gridRow, max(1, len(changes), len(reasons)))
	for i := range rows {
		cells := make([]string, width)
		if i == 0 {
			workload := recommender.Workload{Kind: p.Workload.Kind, Name: p.Workload.Name}
			copy(cells, []string{p.Namespace, p.Name, workload.String(), anyOf(p.classes())})
		}
		if i < len(changes) {
			c := &changes[i]
			copy(cells[4:], slices.Concat([]string{c.name}, c.cells(corev1.ResourceCPU), c.cells(corev1.ResourceMemory), []string{string(c.basis)}))
		}
		if i < len(reasons) {
			cells[width-1] = reasons[i]
		}
		rows[i].Cells = cells
	}
	return rows
}

func anyOf(classes []string) string {
	if len(classes) > 2 {
		return fmt.Sprintf("any of %d", len(classes))
	}
	return strings.Join(classes, " or ")
}

// cells returns the request and the limit.
func (c *change) cells(name corev1.ResourceName) []string {
	text := func(list corev1.ResourceList) string {
		if value, found := list[name]; found {
			return value.String()
		}
		return "-"
	}
	cell := func(before, after corev1.ResourceList) string {
		return strings.Join(slices.Compact([]string{text(before), text(after)}), " → ")
	}
	return []string{cell(c.before.Requests, c.after.Requests), cell(c.before.Limits, c.after.Limits)}
}
