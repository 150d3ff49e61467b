package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
)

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

// classLabels returns the ClassLabels of a node that has the classifier's labels.
func classLabels(c recommender.Classifier) string {
	return c.Node("", func(key string) string { return key }, 0, 0).ClassLabels
}
