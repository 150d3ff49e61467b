package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/compare/internal/accuracy"
)

func newAccuracyCommand() *cobra.Command {
	var folder, workloads string
	var fromDay, toDay uint16
	var options accuracy.Options
	var followClock bool
	cmd := &cobra.Command{
		Use:   "accuracy [TRACE]...",
		Short: "Replay traces to podfit, VPA and KRR's rule",
		Long: `Replay traces to podfit, VPA and KRR's rule, and score them all alike.

Without arguments the traces are the standard ones from the data folder.
A trace is held in memory, at about 200 bytes a row.`,
		Example: "  compare accuracy\n  compare accuracy --workloads 1/2 --to-day 14 /data/usage.csv.gz",
	}
	output := outputFlag(cmd)
	cmd.Flags().StringVar(&folder, "data", "", dataFolderUsage)
	cmd.Flags().StringVar(&workloads, "workloads", "1/1", "split the workloads by a hash of their names, and keep `group/of`")
	cmd.Flags().Uint16Var(&fromDay, "from-day", 0, "leave out this many `days` at the start; the warm-up comes after them")
	cmd.Flags().Uint16Var(&toDay, "to-day", 0, "stop this many `days` after the trace's start (default: at its end)")
	cmd.Flags().BoolVar(&followClock, "follow-clock", false, "score podfit under the policy cpu: {followClock: true}")
	cmd.Flags().BoolVar(&options.Brief, "brief", false, "score only podfit and VPA as it is released")

	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if options.Part, err = parsePart(workloads, fromDay, toDay); err != nil {
			return err
		}
		options.Policy.CPU.FollowClock = &followClock
		if len(paths) == 0 {
			if paths, err = standardTraces(dataFolder(folder)); err != nil {
				return err
			}
		}
		var result accuracy.Report
		for _, path := range paths {
			fmt.Fprintln(cmd.ErrOrStderr(), "replaying", path)
			compared, err := accuracy.CompareFile(cmd.Context(), path, options)
			if err != nil {
				return err
			}
			result.Traces = append(result.Traces, compared)
		}
		return output.write(cmd.OutOrStdout(), result)
	}
	return cmd
}

func parsePart(workloads string, fromDay, toDay uint16) (accuracy.Part, error) {
	const day = 24 * time.Hour
	part := accuracy.Part{From: time.Duration(fromDay) * day, To: time.Duration(toDay) * day}
	if toDay != 0 && toDay <= fromDay {
		return part, fmt.Errorf("--to-day %d is not after --from-day %d", toDay, fromDay)
	}
	group, of, _ := strings.Cut(workloads, "/")
	var groupErr, ofErr error
	part.Group, groupErr = strconv.Atoi(group)
	part.Of, ofErr = strconv.Atoi(of)
	if groupErr != nil || ofErr != nil || part.Group < 1 || part.Group > part.Of {
		return part, fmt.Errorf("--workloads is %q; want a group and a count, such as 1/2 or 2/2", workloads)
	}
	return part, nil
}

const dataFolderUsage = "the data `folder` (default $PODFIT_DATA, else ../shared/data, both from the top of the checkout)"

// dataFolder takes the value of --data.
func dataFolder(given string) string {
	// The tests read PODFIT_DATA from the top of the checkout too, and go run starts two folders down.
	folder := cmp.Or(os.Getenv("PODFIT_DATA"), filepath.Join("..", "shared", "data"))
	if !filepath.IsAbs(folder) {
		folder = filepath.Join("..", "..", folder)
	}
	return cmp.Or(given, folder)
}

func standardTraces(folder string) ([]string, error) {
	var paths []string
	for _, standard := range accuracy.StandardTraces() {
		path := filepath.Join(folder, standard.File)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is missing; name its folder with --data or PODFIT_DATA, or give a trace of your own", path)
		}
		paths = append(paths, path)
	}
	return paths, nil
}
