package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
)

// historyFlags says where a command's history comes from and where it is kept.
type historyFlags struct {
	trace, state, policy fileFlag
	retention            model.Duration
	prune                bool
	forget               []string
}

// history is all that is known of the workloads.
type history struct {
	*recommender.Recommender
	// current is the requests of running pods, from the sources that know them.
	current report.Current
	// asOf is the time of the newest sample.
	asOf time.Time
}

// source adds usage to a history. After an error nothing is saved.
type source func(context.Context, *history) error

func addHistoryFlags(cmd *cobra.Command) *historyFlags {
	f := &historyFlags{retention: model.Duration(recommender.DefaultRetention)}
	addTraceFlag(cmd, &f.trace)
	addPolicyFlag(cmd, &f.policy)
	flags := cmd.Flags()
	flags.Var(&f.state, "state", "load history from `FILE` first, and save it there last")
	flags.Var(&f.retention, "retention", "leave out what has been idle for this `DURATION` at the newest sample")
	flags.BoolVar(&f.prune, "prune", false, "also delete what is idle from the state")
	flags.StringArrayVar(&f.forget, "forget", nil, "delete the damaged or newer record with this `KEY` from the state (repeatable)")
	return f
}

// sources returns those that the flags name, in the order in which to read them.
func (f *historyFlags) sources(env *environment) []source {
	var sources []source
	if f.trace != "" {
		sources = append(sources, func(ctx context.Context, h *history) error {
			var requests report.RequestLog
			err := env.readTrace(ctx, f.trace, h, trace.Options{OnRequests: requests.Observe})
			maps.Copy(h.current, requests.Current())
			return err
		})
	}
	return sources
}

// load reads the state and then the sources, and saves the state if all went
// well. Without either, the history is empty.
func (f *historyFlags) load(ctx context.Context, env *environment) (_ *history, err error) {
	switch {
	case f.state == "" && (f.prune || len(f.forget) > 0):
		return nil, errors.New("--prune and --forget need --state")
	case f.retention <= 0:
		return nil, errors.New("--retention must be above zero")
	}
	policy, err := readPolicy(f.policy)
	if err != nil {
		return nil, err
	}
	sources := f.sources(env)
	state, err := f.openState(env.console, len(sources) > 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, state.close()) }()

	h := &history{current: report.Current{}}
	if h.Recommender, err = policy.New(recommender.Config{Store: state, Now: env.now, Retention: time.Duration(f.retention)}); err != nil {
		return nil, err
	}
	if err := state.load(ctx, h.Recommender); err != nil {
		return nil, err
	}
	for _, read := range sources {
		if err := read(ctx, h); err != nil {
			return nil, err
		}
	}
	series := h.Series()
	for _, s := range series {
		if s.LastSeen.After(h.asOf) {
			h.asOf = s.LastSeen
		}
	}
	env.warnOfMisspellings(f.policy, policy, series)
	return h, f.saveAndExpire(ctx, env.console, h, state)
}

// saveAndExpire gives the same answers with and without --prune: the flag only
// decides whether the state is saved before or after idle history is dropped.
func (f *historyFlags) saveAndExpire(ctx context.Context, console *console, h *history, state *stateFile) error {
	var idle []recommender.Series
	if f.prune {
		idle = h.Expire(h.asOf)
	}
	if err := state.save(ctx, h.Recommender); err != nil {
		return err
	}
	fate := "left out and deleted from the state"
	if !f.prune {
		idle, fate = h.Expire(h.asOf), "left out (a longer --retention shows them)"
	}
	if names := idleNames(idle); len(names) > 0 {
		console.warn("idle for over %s before the newest sample (%s), so %s: %s",
			f.retention, h.asOf.UTC().Format(time.RFC3339), fate, strings.Join(names, ", "))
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
