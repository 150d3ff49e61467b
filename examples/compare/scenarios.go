package main

import (
	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/compare/internal/scenarios"
)

func newScenariosCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scenarios [NAME]...",
		Short: "Apply podfit's and VPA's answers to synthetic workloads that react to them",
	}
	output := outputFlag(cmd)
	seed := cmd.Flags().Uint64("seed", 0, "the `number` that the noise in the usage comes from")
	markdown := cmd.Flags().Bool("markdown", false, "print the table as Markdown")
	cmd.MarkFlagsMutuallyExclusive("output", "markdown")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		result, err := scenarios.Compare(cmd.Context(), *seed, names)
		if err != nil {
			return err
		}
		if *markdown {
			return result.WriteMarkdown(cmd.OutOrStdout())
		}
		return output.write(cmd.OutOrStdout(), result)
	}
	return cmd
}
