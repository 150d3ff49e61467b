package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/internal/textfile"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/checkpoint"
	"github.com/podfit/podfit/recommender/trace"
)

func addTraceFlag(cmd *cobra.Command, path *fileFlag) {
	cmd.Flags().Var(path, "trace", "read usage from a CSV `FILE`, plain or gzip; - is standard input")
}

func addPolicyFlag(cmd *cobra.Command, path *fileFlag) {
	cmd.Flags().Var(path, "policy", "follow the policy in a YAML or JSON `FILE`")
}

// open returns a file, or standard input for "-", and what to call it.
func (env *environment) open(path fileFlag) (input io.ReadCloser, name string, err error) {
	switch {
	case path != "-":
		input, err = os.Open(string(path))
		return input, string(path), err
	case env.stdin == nil:
		return nil, "", errors.New("only one input can be - (standard input)")
	}
	input, env.stdin = io.NopCloser(env.stdin), nil
	return input, "standard input", nil
}

// read puts the input's name before an error from parse.
func (env *environment) read(path fileFlag, parse func(io.Reader) error) error {
	input, name, err := env.open(path)
	if err != nil {
		return err
	}
	defer input.Close()
	if err := parse(input); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (env *environment) readTrace(ctx context.Context, path fileFlag, into recommender.Observer, options trace.Options) error {
	input, name, err := env.open(path)
	if err != nil {
		return err
	}
	defer input.Close()
	options.Name, options.Now = name, env.now()
	options.OnProgress = func(checked, delivered int) {
		if delivered == 0 {
			env.console.progress("Checking the trace: %d rows", checked)
		} else {
			env.console.progress("Working through %d rows: %d%%", checked, 100*delivered/checked)
		}
	}
	stats, err := trace.Read(ctx, input, into, options)
	env.console.endProgress()
	if len(stats.IgnoredColumns) > 0 {
		env.console.warn("%s: ignored the unknown columns %.300s", options.Name, strings.Join(stats.IgnoredColumns, ", "))
	}
	for _, doubt := range stats.Doubts {
		env.console.warn("%s: %s", options.Name, doubt)
	}
	if stats.Conflicts > 0 {
		env.console.warn("%s: %d of %d rows give other usage for the same container and time as another row, and only one is learnt from; "+
			"if they are replicas, add a pod column", options.Name, stats.Conflicts, stats.Rows)
	}
	return err
}

// readPolicy returns the default policy for an empty path.
func (env *environment) readPolicy(path fileFlag) (policy *policyfile.File, err error) {
	if path == "" {
		return &policyfile.File{}, nil
	}
	err = env.read(path, func(r io.Reader) (err error) {
		content, err := textfile.ReadAll(r, policyfile.MaxSize)
		if err == nil {
			policy, err = policyfile.Parse(content)
		}
		return err
	})
	return policy, err
}

// readCheckpoints warns of the checkpoints without a workload, unless that is all of them.
func (env *environment) readCheckpoints(path fileFlag, h *history) error {
	return env.read(path, func(r io.Reader) error {
		all, err := checkpoint.Read(r)
		if err != nil {
			return err
		}
		var usable []checkpoint.Checkpoint
		var orphans, operators []string
		for _, c := range all {
			if c.MayBeOperator {
				operators = append(operators, c.Workload.String())
			}
			if c.Workload.Name == "" {
				orphans = append(orphans, c.Namespace+"/"+c.Name)
			} else {
				usable = append(usable, c)
			}
		}
		switch {
		case len(all) == 0:
			return errors.New("none of the checkpoints has samples yet")
		case len(usable) == 0:
			return errors.New("no checkpoint has its VerticalPodAutoscaler, which names the workload; dump both kinds together: " + dumpCheckpoints)
		case len(orphans) > 0:
			env.console.warn("left out the checkpoints whose VerticalPodAutoscaler is not in the dump: %s", someOf(orphans))
		}
		if len(operators) > 0 {
			env.console.warn("if %s owns a StatefulSet, Deployment or DaemonSet, its pods are keyed by that and will not get this history; "+
				"give --vpa-checkpoints what this prints: %s", someOf(slices.Compact(operators)), dumpCheckpoints)
		}
		h.notes.noteBounds(usable)
		_, err = checkpoint.Import(h.Recommender, usable)
		return err
	})
}

const dumpCheckpoints = "kubectl get verticalpodautoscalers,verticalpodautoscalercheckpoints,statefulsets,deployments,daemonsets -A -o json"
