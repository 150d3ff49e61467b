package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
)

// historyFlags says where a command's history comes from and where it is kept.
type historyFlags struct {
	trace, checkpoints, state, policy fileFlag
	prometheus                        prometheusFlags
	classifier                        recommender.Classifier
	retention                         durationFlag
	allowOlder                        bool
	// liveNode, if set, knows the nodes whose labels Prometheus lacks.
	liveNode func(name string) (recommender.Node, bool)
	// prepare, if set, gets the history while it is empty.
	prepare func(*history) error
	// dryRun leaves the state as it is. Only without it are there prune, forget and reset.
	dryRun bool
	prune  bool
	forget []string
	reset  resetFlag
}

// history is all that is known of the workloads.
type history struct {
	*recommender.Recommender
	policy *policyfile.File
	state  *stateFile
	notes  *notes
	// all is every series that was read, the idle ones too.
	all []recommender.Series
	// newestStored is the time of the newest sample that was loaded. wholeState is false if some namespaces were not.
	newestStored time.Time
	wholeState   bool
	damagedNotes bool
	// mayLag is how far behind the newest the present source's usage may be, unless allowOlder lets it be any.
	mayLag     time.Duration
	allowOlder bool
}

func (h *history) Observe(c recommender.Container, s recommender.Sample) error {
	h.notes.Clock.observe(&c, s.Time)
	h.notes.Requests.ObserveSample(c, &s)
	h.notes.Usage.Observe(c, &s)
	before := h.Backfilled()
	if err := h.Recommender.Observe(c, s); err != nil || h.Backfilled() == before || h.allowOlder {
		return err
	}
	if h.notes.Clock.present().Sub(s.Time) < h.mayLag {
		return nil
	}
	return fmt.Errorf("the usage of %s at %s is new, but older than what has been imported of it, and out of order it could give too low an answer; "+
		"import all usage into a new state, oldest first or as one trace, or accept that with --allow-older", c, s.Time.UTC().Format(time.RFC3339))
}

func (h *history) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	h.notes.Clock.observe(&c, kill.Time)
	return h.Recommender.ObserveOOM(c, kill)
}

// source adds usage to a history. After an error nothing is saved.
type source func(context.Context, *history) error

func addHistoryFlags(cmd *cobra.Command, dryRun bool) *historyFlags {
	f := &historyFlags{retention: durationFlag(recommender.DefaultRetention), dryRun: dryRun}
	flags := cmd.Flags()
	flags.SortFlags = false
	addTraceFlag(cmd, &f.trace)
	f.prometheus.addTo(cmd)
	flags.Var(&f.checkpoints, "vpa-checkpoints", "import history from a kubectl dump `FILE` of VerticalPodAutoscalers and their checkpoints")
	if dryRun {
		flags.Var(&f.state, "state", "load history from `FILE`, which is not changed")
	} else {
		flags.Var(&f.state, "state", "load history from `FILE` first, and save it there last")
		flags.BoolVar(&f.prune, "prune", false, "delete what is idle for --retention from the state")
		flags.Var(&f.reset, "reset", "drop the history of the workload `NAMESPACE/KIND/NAME` from the state, for good (repeatable)")
		flags.StringArrayVar(&f.forget, "forget", nil, "delete the damaged or newer record with this `KEY` from the state (repeatable)")
	}
	flags.BoolVar(&f.allowOlder, "allow-older", false, "take usage that is older than what the history has of its container, though the answer may then be too low")
	flags.Var(&f.retention, "retention", "leave out what has been idle for this `DURATION` at the newest sample")
	addPolicyFlag(cmd, &f.policy)
	flags.Var((*labelsFlag)(&f.classifier.Labels), "class-label", "class nodes by this `LABEL` instead of their instance type (repeatable)")
	return f
}

const sourceFlags = "--trace, --prometheus, --vpa-checkpoints or --state"

func (f *historyFlags) hasSource() bool {
	return f.trace != "" || f.checkpoints != "" || f.prometheus.url != ""
}

// editsState reports whether the flags ask for a change to the state beside new history.
func (f *historyFlags) editsState() bool { return f.prune || len(f.forget)+len(f.reset) > 0 }

// owns is --namespace. A plan also matches history without a namespace to its pods.
func (f *historyFlags) owns(w recommender.Workload) bool {
	namespaces := f.prometheus.config.Namespaces
	return len(namespaces) == 0 || slices.Contains(namespaces, w.Namespace) || (f.dryRun && w.Namespace == "")
}

// sources returns those that the flags name, in the order in which to read them.
func (f *historyFlags) sources(env *environment) ([]source, error) {
	var sources []source
	if f.checkpoints != "" {
		sources = append(sources, func(_ context.Context, h *history) error {
			return env.readCheckpoints(f.checkpoints, h)
		})
	}
	if f.trace != "" {
		sources = append(sources, func(ctx context.Context, h *history) error {
			return env.readTrace(ctx, f.trace, h, trace.Options{Classifier: f.classifier, OnRequests: h.notes.Requests.Observe})
		})
	}
	if f.prometheus.url == "" {
		return sources, f.prometheus.checkUnused()
	}
	f.prometheus.config.Classifier, f.prometheus.config.LiveNode = f.classifier, f.liveNode
	server, err := f.prometheus.newServer(env)
	if err != nil {
		return nil, err
	}
	sources = append(sources, server.readUsage)
	if !f.dryRun {
		sources = append(sources, server.readRequests)
	}
	return sources, nil
}

// load reads the state and then the sources, and saves the state if all went
// well. Without either, the history is empty.
func (f *historyFlags) load(ctx context.Context, env *environment) (_ *history, err error) {
	switch {
	case f.state == "" && f.editsState():
		return nil, errors.New("--prune, --forget and --reset need --state")
	case f.state == "-":
		return nil, errors.New("--state needs a file, not standard input")
	}
	for i, namespace := range f.prometheus.config.Namespaces {
		f.prometheus.config.Namespaces[i] = strings.TrimSpace(namespace)
	}
	h := &history{allowOlder: f.allowOlder, wholeState: len(f.prometheus.config.Namespaces) == 0}
	if h.policy, err = env.readPolicy(f.policy); err != nil {
		return nil, err
	}
	sources, err := f.sources(env)
	if err != nil {
		return nil, err
	}
	if h.state, err = f.openState(env.console); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.state.close()) }()

	if h.Recommender, err = h.policy.New(recommender.Config{Store: h.state, Now: env.now, Owns: f.owns, Retention: time.Duration(f.retention)}); err != nil {
		return nil, err
	}
	if f.prepare != nil {
		if err := f.prepare(h); err != nil {
			return nil, err
		}
	}
	if err := h.state.load(ctx, h); err != nil {
		return nil, err
	}
	if err := h.reset(f.reset, env.console); err != nil {
		return nil, err
	}
	for _, read := range sources {
		if err := read(ctx, h); err != nil {
			return nil, err
		}
	}
	h.all = h.Series()
	h.notes.Clock.catchUp(newest(h.all))
	h.followBounds(env.console)
	warnOfDropped(env.console, h.Dropped())
	warnOfUnobservedPolicies(env.console, h)
	if c := &h.notes.Clock; c.asOf().Before(c.Newest) && len(h.Workloads()) > 1 {
		env.console.warn("the newest sample, of %s at %s, is over a day after all others, so its time is not taken for the present",
			c.Container, c.Newest.Format(time.RFC3339))
	}
	return h, f.saveAndExpire(ctx, env.console, h)
}

func warnOfDropped(console *console, dropped recommender.Dropped) {
	if dropped.AboveNode > 0 {
		console.warn("dropped the readings that are well above their node's capacity: %d", dropped.AboveNode)
	}
	if dropped.BeforeReset > 0 {
		console.warn("dropped the samples and kills from before their workload's --reset: %d", dropped.BeforeReset)
	}
	if dropped.KillsWithoutSize > 0 {
		console.warn("dropped the OOM kills that have no limit, and no memory sample of that day or the one before to step up from; "+
			"in a trace, give the limit in oom_limit or add a memory column: %d", dropped.KillsWithoutSize)
	}
	if dropped.Folded > 0 {
		console.warn("dropped %d samples as repeats of pods that have since ended or been pruned; "+
			"if they are new, import all pods of a period in one run", dropped.Folded)
	}
}

// warnOfUnobservedPolicies names the workloads whose policy asks for history that was not kept.
func warnOfUnobservedPolicies(console *console, h *history) {
	hasPods := map[recommender.Workload]bool{}
	for _, s := range h.all {
		if s.Level == recommender.LevelPod {
			hasPods[s.Container.Workload] = true
		}
	}
	var noPods, noClock []string
	for _, s := range h.all {
		if s.Level != recommender.LevelWorkload {
			continue
		}
		// A workload without a kind may well be a StatefulSet.
		w := s.Container.Workload
		if (w.Kind == "" || strings.HasPrefix(w.Kind, "StatefulSet")) && !hasPods[w] && h.Policy(w).KeyBy == recommender.LevelPod {
			noPods = append(noPods, w.String())
		}
		if h.Recommend(s.Container).CPU.NoClockHistory {
			noClock = append(noClock, w.String())
		}
	}
	const remedy = "time that a state already holds is not learnt again, so add newer usage or import into a new state"
	if len(noPods) > 0 {
		console.warn("keyBy: pod has no effect on %s: it needs usage observed under that policy, with the kind StatefulSet and the pods' names; %s",
			someOf(slices.Compact(noPods)), remedy)
	}
	if len(noClock) > 0 {
		console.warn("followClock has no effect on %s: it needs usage observed under that policy; %s", someOf(slices.Compact(noClock)), remedy)
	}
}

func newest(series []recommender.Series) (at time.Time) {
	for _, s := range series {
		if s.LastSeen.After(at) {
			at = s.LastSeen
		}
	}
	return at
}

// saveAndExpire gives the same answers with and without --prune: the flag only
// decides whether the state is saved before or after idle history is dropped.
func (f *historyFlags) saveAndExpire(ctx context.Context, console *console, h *history) error {
	var idle []recommender.Series
	var cutoff time.Time
	present := h.notes.Clock.present()
	prune := f.prune && !h.damagedNotes
	if prune {
		idle, cutoff = h.Expire(present), present.Add(-time.Duration(f.retention))
	}
	h.notes.Requests.Trim(cutoff, h.notes.Clock.asOf())
	h.notes.Usage.Trim(cutoff)
	if err := h.state.save(ctx, h); err != nil {
		return err
	}
	fate := "left out and deleted from the state"
	if !prune {
		idle, fate = h.Expire(present), "left out (a longer --retention shows them)"
	}
	if names := idleNames(idle); len(names) > 0 {
		console.warn("idle for over %s before the newest sample (%s), so %s: %s",
			&f.retention, h.notes.Clock.asOf().Format(time.RFC3339), fate, strings.Join(names, ", "))
	}
	return nil
}

// idleNames names the idle containers, and the idle classes of the others.
func idleNames(idle []recommender.Series) []string {
	var names []string
	whole := map[string]bool{}
	for _, s := range idle {
		if s.Level == recommender.LevelWorkload {
			names, whole[s.Container.String()] = append(names, s.Container.String()), true
		}
	}
	for _, s := range idle {
		if s.Level == recommender.LevelClass && !whole[s.Container.String()] {
			names = append(names, fmt.Sprintf("%s on %s", s.Container, s.Container.Node.Class))
		}
	}
	slices.Sort(names)
	return names
}

// classLabels returns the ClassLabels of a node that has the classifier's labels.
func classLabels(c recommender.Classifier) string {
	return c.Node("", func(key string) string { return key }, 0, 0).ClassLabels
}
