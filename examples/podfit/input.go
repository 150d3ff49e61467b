package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
)

// fileFlag is a path that may be given once, so that none is dropped unnoticed.
type fileFlag string

func (f *fileFlag) Set(path string) error {
	switch {
	case path == "":
		return errors.New("the name is empty")
	case *f != "":
		return errors.New("the flag may be given only once")
	}
	*f = fileFlag(path)
	return nil
}

func (f *fileFlag) String() string { return string(*f) }

func (*fileFlag) Type() string { return "file" }

func addTraceFlag(cmd *cobra.Command, path *fileFlag) {
	cmd.Flags().Var(path, "trace", "read usage from a CSV `FILE`, plain or gzip; - is standard input")
}

func addPolicyFlag(cmd *cobra.Command, path *fileFlag) {
	cmd.Flags().Var(path, "policy", "follow the policy in a YAML or JSON `FILE`")
}

func (env *environment) readTrace(ctx context.Context, path fileFlag, into recommender.Observer, options trace.Options) error {
	input := env.stdin
	options.Name, options.Now = "standard input", env.now()
	if path != "-" {
		file, err := os.Open(string(path))
		if err != nil {
			return err
		}
		defer file.Close()
		input, options.Name = file, string(path)
	}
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
	if stats.Conflicts > 0 {
		env.console.warn("%s: %d of %d rows give other usage for the same container and time as another row, and only one is learnt from; "+
			"if they are replicas, add a pod column", options.Name, stats.Conflicts, stats.Rows)
	}
	return err
}

// readPolicy returns the default policy for an empty path.
func readPolicy(path fileFlag) (*policyfile.File, error) {
	if path == "" {
		return &policyfile.File{}, nil
	}
	file, err := os.Open(string(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	policy, err := policyfile.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return policy, nil
}
