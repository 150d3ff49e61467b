package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer"
)

// Plan is what each pod would be created with.
type Plan struct {
	Pods      []PlannedPod
	NodeTypes []NodeType
}

// PlannedPod is one pod as it is, and what would become of it. One without a name is a workload's template.
type PlannedPod struct {
	*corev1.Pod
	Workload recommender.Workload
	// Nodes is the pod's node, or one for each class that it may run on.
	Nodes  []recommender.Node
	Advice []target.ContainerAdvice
	// Fitted is nil for a pod that is left alone.
	Fitted []fit.Container
	// Reasons is the sizer's, Constraints those of package fit, and Notes what the dump lacks.
	Reasons     []sizer.Reason
	Constraints []fit.Reason
	Notes       []string
	Warnings    []sizer.Warning
}

// change is one container's resources before and after.
type change struct {
	name          string
	before, after corev1.ResourceRequirements
	basis         recommender.Basis
}

// changes has the init containers that change, the native sidecars and the ordinary containers.
func (p *PlannedPod) changes() []change {
	var changes []change
	for container, role := range podspec.Containers(&p.Spec) {
		c := change{name: container.Name, before: container.Resources, after: container.Resources}
		if i := slices.IndexFunc(p.Fitted, func(f fit.Container) bool { return f.Name == c.name }); i >= 0 {
			c.after = p.Fitted[i].Resources
		}
		if i := slices.IndexFunc(p.Advice, func(a target.ContainerAdvice) bool { return a.Name == c.name }); i >= 0 {
			c.basis = basisOf(&p.Advice[i].Recommendation)
		}
		if role != podspec.Init || !equality.Semantic.DeepEqual(c.before, c.after) {
			changes = append(changes, c)
		}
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

// constraints leaves out rounding, and says once what holds for both resources of every container.
func (p *PlannedPod) constraints() []string {
	skips := map[fit.Cause]int{}
	for _, reason := range p.Constraints {
		if reason.Container != "" && reason.Wanted == nil {
			skips[reason.Cause]++
		}
	}
	var words []string
	for _, reason := range p.Constraints {
		if skips[reason.Cause] == 2*len(p.Advice) {
			reason = fit.Reason{Cause: reason.Cause}
		}
		if reason.Cause != fit.CauseRounded {
			words = append(words, reason.String())
		}
	}
	return slices.Compact(words)
}

// reasons adds each target's warnings, the bounds that changed it before it was fitted, and the
// targets of a static pod, for whoever edits its manifest.
func (p *PlannedPod) reasons() []string {
	reasons := append([]string{}, p.Notes...)
	for _, warning := range p.Warnings {
		reasons = append(reasons, warning.String())
	}
	for _, reason := range p.Reasons {
		reasons = append(reasons, reason.String())
	}
	reasons = append(reasons, p.constraints()...)
	for _, c := range p.Advice {
		var targets []string
		for res := range resourceCount {
			estimate, name := res.of(&c.Recommendation), res.key()
			if estimate.Status != recommender.StatusReady {
				continue
			}
			targets = append(targets, name+" "+res.quantity(estimate.Target))
			for _, words := range estimateInWords(res, estimate) {
				reasons = append(reasons, fmt.Sprintf("%s: %s %s", c.Name, name, words))
			}
		}
		if wait := max(c.CPU.ReadyIn, c.Memory.ReadyIn); wait > 0 {
			reasons = append(reasons, c.Name+": "+youngInWords(wait))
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
	for _, pod := range p.Pods {
		if pod.Fitted != nil {
			changed++
		}
		workload := recommender.Workload{Kind: pod.Workload.Kind, Name: pod.Workload.Name}
		g.addGroup([]string{pod.Namespace, cmp.Or(pod.Name, "(template)"), workload.String(), anyOf(pod.classes())}, linesOf(pod.changes()), pod.reasons())
	}
	var tables []string
	if len(p.Pods) > 0 {
		tables = append(tables, fmt.Sprintf("%s\n%d of %s would change (now → planned).\n", g.tidy(), changed, count(len(p.Pods), "pod")))
	}
	if len(p.NodeTypes) > 0 {
		tables = append(tables, "On a new node, the DaemonSets would be admitted with:\n\n"+nodeTypesGrid(p.NodeTypes).String())
	}
	_, err := io.WriteString(w, strings.Join(tables, "\n"))
	return err
}

func linesOf(changes []change) (lines [][]string) {
	for _, c := range changes {
		lines = append(lines, slices.Concat([]string{c.name}, c.cells(corev1.ResourceCPU), c.cells(corev1.ResourceMemory), []string{string(c.basis)}))
	}
	return lines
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
