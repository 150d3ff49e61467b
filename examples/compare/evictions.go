package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/compare/internal/eviction"
)

func newEvictionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evictions [TRACE]...",
		Short: "Count the evictions by VPA's updater, with podfit and with VPA as the recommender",
		Long: `Count the evictions by VPA's updater, with podfit and with VPA as the recommender.

Without arguments the traces are those in the data folder.`,
	}
	output := outputFlag(cmd)
	folder := cmd.Flags().String("data", "", "the data `folder`, as for accuracy")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if len(paths) == 0 {
			if paths, err = standardTraces(*folder); err != nil {
				return err
			}
		}
		var report eviction.Report
		for _, path := range paths {
			fmt.Fprintln(cmd.ErrOrStderr(), "replaying", path)
			rows, err := replayEvictions(cmd.Context(), path)
			if err != nil {
				return err
			}
			report.Rows = append(report.Rows, rows...)
		}
		return output.write(cmd.OutOrStdout(), report)
	}
	return cmd
}

func replayEvictions(ctx context.Context, path string) ([]eviction.Row, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	name, _, _ := strings.Cut(filepath.Base(path), ".csv")
	return eviction.Replay(ctx, name, file)
}
