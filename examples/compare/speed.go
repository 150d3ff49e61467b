package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/compare/internal/speed"
)

func newSpeedCommand() *cobra.Command {
	var options speed.Options
	var profile string
	cmd := &cobra.Command{
		Use:   "speed",
		Short: "Time podfit and VPA on the same synthetic input",
		Args:  cobra.NoArgs,
	}
	output := outputFlag(cmd)
	cmd.Flags().StringVar(&options.Only, "only", "", "measure one `key`: "+strings.Join(speed.Keys(), ", "))
	cmd.Flags().IntVar(&options.Workloads, "workloads", 10_000, "workloads, of 10 pods with one container each")
	cmd.Flags().IntVar(&options.Classes, "classes", 0, "spread the pods over this many node classes, for which podfit keeps more history than VPA")
	cmd.Flags().BoolVar(&options.Shuffle, "shuffle", false, "observe the containers in a random order, not workload by workload")
	cmd.Flags().IntVar(&options.Rounds, "rounds", 7, "timed rounds for each key")
	cmd.Flags().StringVar(&profile, "cpuprofile", "", "write a CPU profile to `file`; pprof's -tagfocus=timed=podfit shows podfit's timed work")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		options.OnStep = func(step string) { fmt.Fprintln(cmd.ErrOrStderr(), step) }
		if profile != "" {
			stop, startErr := startProfile(profile)
			if startErr != nil {
				return fmt.Errorf("--cpuprofile: %w", startErr)
			}
			defer func() { err = errors.Join(err, stop()) }()
		}
		result, err := speed.Run(cmd.Context(), options)
		if err != nil {
			return err
		}
		return output.write(cmd.OutOrStdout(), result)
	}
	return cmd
}

func startProfile(path string) (stop func() error, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := pprof.StartCPUProfile(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, nil
}
