package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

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

// source adds usage to a history. After an error nothing is saved.
type source func(context.Context, *history) error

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
