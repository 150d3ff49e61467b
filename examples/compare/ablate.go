package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/compare/internal/ablate"
	"github.com/podfit/podfit/target/simulate"
)

func newAblateCommand() *cobra.Command {
	var folder string
	var rules []string
	cmd := &cobra.Command{
		Use:   "ablate [TRACE]...",
		Short: "Switch off each of podfit's rules in turn, and show what changes",
		Long: `Switch off each of podfit's rules in turn, over traces and the built-in scenarios,
which are synthetic. Without arguments the traces are the standard ones.

It builds a copy of the library with switches, so it needs go and a checkout. All rules take several minutes.`,
		Example: "  compare ablate\n  compare ablate --rule weekly,schedule /data/usage.csv.gz",
	}
	output := outputFlag(cmd)
	cmd.Flags().StringVar(&folder, "data", "", dataFolderUsage)
	cmd.Flags().StringSliceVar(&rules, "rule", nil, "switch off only these `rules` (default all)")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		report, err := ablate.NewReport(rules)
		if err == nil && len(paths) == 0 {
			paths, err = standardTraces(dataFolder(folder))
		}
		if err != nil {
			return err
		}
		if !ablate.Switchable() {
			return runWithSwitches(cmd)
		}
		for _, path := range paths {
			fmt.Fprintln(cmd.ErrOrStderr(), "replaying", path)
			if err := report.AddTrace(cmd.Context(), path); err != nil {
				return err
			}
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "simulating the scenarios")
		for _, s := range simulate.BuiltIn() {
			if err := report.AddScenario(cmd.Context(), &s); err != nil {
				return err
			}
		}
		return output.write(cmd.OutOrStdout(), report)
	}
	return cmd
}

// runWithSwitches repeats this program's command line in a build that has them.
func runWithSwitches(cmd *cobra.Command) error {
	folder, err := os.MkdirTemp("", "ablate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	rebuilt, err := ablate.Rebuilt(cmd.Context(), folder, os.Args[1:])
	if err != nil {
		return err
	}
	rebuilt.Stdout, rebuilt.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
	return rebuilt.Run()
}
