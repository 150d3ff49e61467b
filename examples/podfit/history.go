package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/report"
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
	// liveNode, if set, knows the nodes whose labels Prometheus lacks.
	liveNode func(name string) (recommender.Node, bool)
	// dryRun leaves the state as it is. Only without it are there prune and forget.
	dryRun bool
	prune  bool
	forget []string
}

// history is all that is known of the workloads.
type history struct {
	*recommender.Recommender
	policy *policyfile.File
	state  *stateFile
	// current is the requests of running pods, from the sources that know them.
	current report.Current
	// all is every series that was read, the idle ones too.
	all []recommender.Series
	// asOf is the time of the newest sample.
	asOf time.Time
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
		flags.StringArrayVar(&f.forget, "forget", nil, "delete the damaged or newer record with this `KEY` from the state (repeatable)")
	}
	flags.Var(&f.retention, "retention", "leave out what has been idle for this `DURATION` at the newest sample")
	addPolicyFlag(cmd, &f.policy)
	flags.Var((*labelsFlag)(&f.classifier.Labels), "class-label", "class nodes by this `LABEL` instead of their instance type (repeatable)")
	return f
}

const sourceFlags = "--trace, --prometheus, --vpa-checkpoints or --state"

func (f *historyFlags) hasSource() bool {
	return f.trace != "" || f.checkpoints != "" || f.prometheus.url != ""
}

// sources returns those that the flags name, in the order in which to read them.
func (f *historyFlags) sources(env *environment) ([]source, error) {
	var sources []source
	if f.checkpoints != "" {
		sources = append(sources, func(_ context.Context, h *history) error {
			return env.readCheckpoints(f.checkpoints, h.Recommender)
		})
	}
	if f.trace != "" {
		sources = append(sources, func(ctx context.Context, h *history) error {
			var requests report.RequestLog
			err := env.readTrace(ctx, f.trace, h, trace.Options{Classifier: f.classifier, OnRequests: requests.Observe})
			maps.Copy(h.current, requests.Current())
			return err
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
	case f.state == "" && (f.prune || len(f.forget) > 0):
		return nil, errors.New("--prune and --forget need --state")
	case f.state == "-":
		return nil, errors.New("--state needs a file, not standard input")
	}
	h := &history{current: report.Current{}}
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

	if h.Recommender, err = h.policy.New(recommender.Config{Store: h.state, Now: env.now, Retention: time.Duration(f.retention)}); err != nil {
		return nil, err
	}
	if err := h.state.load(ctx, h.Recommender); err != nil {
		return nil, err
	}
	for _, read := range sources {
		if err := read(ctx, h); err != nil {
			return nil, err
		}
	}
	h.all = h.Series()
	h.asOf = newest(h.all)
	return h, f.saveAndExpire(ctx, env.console, h)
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
	if f.prune {
		idle = h.Expire(h.asOf)
	}
	if err := h.state.save(ctx, h.Recommender); err != nil {
		return err
	}
	fate := "left out and deleted from the state"
	if !f.prune {
		idle, fate = h.Expire(h.asOf), "left out (a longer --retention shows them)"
	}
	if names := idleNames(idle); len(names) > 0 {
		console.warn("idle for over %s before the newest sample (%s), so %s: %s",
			&f.retention, h.asOf.UTC().Format(time.RFC3339), fate, strings.Join(names, ", "))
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
