package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
	"github.com/podfit/podfit/recommender/trace"
)

type replayFlags struct {
	trace, policy, decisions fileFlag
}

func newReplayCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay --trace FILE",
		Short:   "Score a policy on recorded usage, hour by hour",
		Example: "  podfit replay --trace usage.csv.gz --policy policy.yaml",
		Args:    onlyFlags,
	}
	var flags replayFlags
	addTraceFlag(cmd, &flags.trace)
	addPolicyFlag(cmd, &flags.policy)
	cmd.Flags().Var(&flags.decisions, "decisions", "write each hour's answers to a CSV `FILE`")
	output := addOutputFlag(cmd, []format[report.Replay]{
		{"table", report.Replay.WriteTable},
		{"json", report.Replay.WriteJSON},
		{"html", report.Replay.WriteHTML},
	}...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := flags.check(); err != nil {
			return err
		}
		var out report.Replay
		if output.name == "html" {
			out.Timeline = new(report.Timeline)
		}
		if out.Result, err = flags.replay(cmd.Context(), env, out.Timeline); err != nil {
			return err
		}
		if len(out.Result.Workloads) == 0 {
			env.console.warn("nothing was scored, because no workload has samples after its first 48 hours")
		}
		return output.write(out, env.stdout)
	}
	return cmd
}

func (f *replayFlags) check() error {
	switch {
	case f.trace == "":
		return errors.New("there is nothing to replay; give --trace")
	case f.decisions == "-":
		return errors.New("--decisions needs a file, because the figures go to standard output")
	case sameFile(f.decisions, f.trace) || sameFile(f.decisions, f.policy):
		return fmt.Errorf("%s: --decisions would overwrite an input", f.decisions)
	}
	return nil
}

func sameFile(a, b fileFlag) bool {
	infoA, errA := os.Stat(string(a))
	infoB, errB := os.Stat(string(b))
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// replay adds each decision to timeline, unless that is nil.
func (f *replayFlags) replay(ctx context.Context, env *environment, timeline *report.Timeline) (result replay.Result, err error) {
	policy, err := env.readPolicy(f.policy)
	if err != nil {
		return result, err
	}
	candidate, err := policy.New(recommender.Config{Now: env.now})
	if err != nil {
		return result, err
	}
	file := &lateFile{path: string(f.decisions)}
	defer func() { err = errors.Join(err, file.close()) }()
	decisions := report.NewDecisions(file)

	scorer := replay.NewScorer(replay.Adapt(candidate), replay.Options{OnDecision: func(d replay.Decision) error {
		if timeline != nil {
			timeline.Add(d)
		}
		if f.decisions == "" {
			return nil
		}
		return decisions.Add(d)
	}})
	if err := env.readTrace(ctx, f.trace, scorer, trace.Options{}); err != nil {
		if file.err != nil {
			return result, file.err // The trace's line has nothing to do with it.
		}
		return result, err
	}
	if result, err = scorer.Finish(); err != nil {
		return result, err
	}
	warnOfDropped(env.console, candidate.Dropped())
	env.warnOfMisspellings(f.policy, policy, candidate.Series())
	if f.decisions == "" {
		return result, nil
	}
	return result, decisions.Flush()
}

// lateFile is created by its first write. By then the whole trace has been
// checked, so bad input costs no earlier run its file.
type lateFile struct {
	path string
	file *os.File
	err  error
}

func (l *lateFile) Write(p []byte) (n int, err error) {
	if l.file == nil && l.err == nil {
		l.file, l.err = os.Create(l.path)
	}
	if l.err == nil {
		n, l.err = l.file.Write(p)
	}
	return n, l.err
}

func (l *lateFile) close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
