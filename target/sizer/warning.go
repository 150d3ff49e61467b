package sizer

import (
	"slices"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/throttling"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

// Warning is something that sizing cannot mend, and a person should look at.
type Warning struct {
	Kind WarningKind `json:"kind"`
	// Container is empty for a warning about the whole workload.
	Container string `json:"container"`
	// Message stays the same for as long as the warning holds, so that events are not repeated.
	Message string `json:"message"`
}

// String returns the container's name, if there is one, and the message.
func (w Warning) String() string {
	if w.Container == "" {
		return w.Message
	}
	return w.Container + ": " + w.Message
}

// WarningKind is the kind of a [Warning]. Its value suits an event's reason or a metric's label.
type WarningKind string

// The kinds of warning.
const (
	// WarningCeiling means a need above the most that podfit gives.
	WarningCeiling WarningKind = "AtCeiling"
	// WarningCapped means that a limit, a quota, a policy or the node's size keeps even a new pod under its need.
	WarningCapped WarningKind = "Capped"
	// WarningUnderProvisioned means that this pod is under its need, and will not get it in place.
	WarningUnderProvisioned WarningKind = "UnderProvisioned"
	// WarningUnschedulable means that a pod has waited long for a node.
	WarningUnschedulable WarningKind = "Unschedulable"
	// WarningTemplateTooSmall means that a pod which podfit does not size is likely to run out of memory.
	WarningTemplateTooSmall WarningKind = "TemplateTooSmall"
	// WarningRefused means that the API server turns down sized pods, so that they are left unchanged.
	WarningRefused WarningKind = "Refused"
	// WarningInvalidAnnotation means that the mode or the policy cannot be read, and the last good one holds.
	WarningInvalidAnnotation WarningKind = "InvalidAnnotation"
	// WarningLeak means memory that climbs with uptime.
	WarningLeak WarningKind = "MemoryLeak"
	// WarningUnlikePods means that one size is given to pods whose usage differs many times over.
	WarningUnlikePods WarningKind = "UnlikePods"
	// WarningOOMLoop means kills that follow each other within minutes.
	WarningOOMLoop WarningKind = "OOMLoop"
	// WarningThrottled means that a CPU limit holds a container back.
	WarningThrottled WarningKind = "Throttled"
)

type warnings []Warning

func (all *warnings) add(holds bool, kind WarningKind, container, message string) {
	if holds {
		*all = append(*all, Warning{kind, container, message})
	}
}

func (all *warnings) ofWorkload(p *Subject, refused bool) {
	if p.invalidSettings != nil {
		all.add(true, WarningInvalidAnnotation, "", p.invalidSettings.Error()+"; the last good settings hold")
	}
	all.add(refused, WarningRefused, "", "the API server refused pods that podfit had sized, so new pods keep their template's size")
}

// ofAdvice adds those that hold for a new pod as for one that runs.
func (all *warnings) ofAdvice(c *container) {
	name, advice := c.spec.Name, c.advice
	all.add(advice.Memory.AtCeiling, WarningCeiling, name, "it needs more memory than it may be given; raise the template's limit or the policy's memory.max")
	all.add(advice.CPU.AtCeiling, WarningCeiling, name, "it needs more CPU than it may be given; raise the template's or the policy's cpu.max")
	all.add(advice.Memory.Leaking, WarningLeak, name, "its memory climbs with its uptime, as a leak does")
	all.add(advice.Memory.Unlike, WarningUnlikePods, name,
		"pods that differ many times over in memory share one size; tell them apart by a label that names their group or role")
	all.add(advice.CPU.Throttled || throttling.Heavy(c.usage.CPUThrottled),
		WarningThrottled, name, "its CPU limit holds it back; raise or remove the limit, or let the policy's cpu.limit move it")
	// The least limit has a tenth of headroom.
	limit := c.state.Template[memory].Limit
	all.add(limit > 0 && memoryLimitFor(&advice.Memory) > limit+limit/10,
		WarningTemplateTooSmall, name, "its template's memory limit is too low for any pod that podfit does not size; raise it")
	for r := range podspec.Resources {
		for bound := range estimateOf(advice, r).Adjustments.All() {
			if bound == recommender.BoundNode || (bound == recommender.BoundMax && !estimateOf(advice, r).AtCeiling) {
				all.capped(c, r, "its target is cut to the bound "+bound.String())
			}
		}
	}
}

// ofNewPod names the constraint that keeps a new pod's request under its range.
func (all *warnings) ofNewPod(c *container, r podspec.Resource, gets podspec.Amount, constraints []fit.Reason) {
	if e := estimateOf(c.advice, r); e.Status != recommender.StatusReady || gets >= r.Amount(e.Lower) {
		return
	}
	i := slices.IndexFunc(constraints, func(reason fit.Reason) bool {
		return reason.Resource == "" || (reason.Container == c.spec.Name && reason.Resource == r.Name() && !reason.Limit)
	})
	if i >= 0 {
		all.capped(c, r, fit.Reason{Cause: constraints[i].Cause}.String())
	}
}

func (all *warnings) capped(c *container, r podspec.Resource, why string) {
	all.add(true, WarningCapped, c.spec.Name, "it cannot be given the "+string(r.Name())+" that it needs: "+why)
}

func (f *facts) warnings() []Warning {
	var all warnings
	all.ofWorkload(f.subject, f.stored.Refused)
	all.add(f.waitsLongForNode(), WarningUnschedulable, "", "no node has room for a pod")
	for i := range f.containers {
		c := &f.containers[i]
		all.ofAdvice(c)
		all.add(c.inOOMLoop(f.now), WarningOOMLoop, c.spec.Name, "it runs out of memory and restarts, over and over")
	}
	for m := range f.moves(nil) {
		if !m.underProvisioned() || podspec.Finished(f.pod) {
			continue
		}
		before := len(all)
		all.ofNewPod(m.container, m.resource, f.newPod().sizes[m.index][m.resource].Request, f.newPod().constraints)
		// A constraint that holds for every pod says it all, unless this one has less still.
		all.add(podspec.Running(m.status) && f.isKeptShort(m) && (len(all) == before || f.newPodGetsMore(m)), WarningUnderProvisioned, m.spec.Name,
			"a pod has less "+string(m.resource.Name())+" than it needs, and will not get it in place")
	}
	return all
}
