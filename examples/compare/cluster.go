package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/compare/internal/cluster"
	"github.com/podfit/podfit/target/sizer"
)

func newClusterCommand() *cobra.Command {
	var folder, nodeTypes, policy string
	var nodes []string
	var options cluster.Options
	cmd := &cobra.Command{
		Use:   "cluster [TRACE]...",
		Short: "Run traces on a simulated cluster under their templates, VPA, KRR's rule and podfit",
		Long: `Run traces on a simulated cluster under their templates, VPA, KRR's rule and podfit.

A trace is a file, or one of the data folder: vms, azure, openshift, crane, containers
or builds. Without arguments it is all of those, which takes several minutes.`,
		Example: "  compare cluster\n  compare cluster azure --brief --seeds 1 --policy 'cpu: {followClock: true}'",
	}
	output := outputFlag(cmd)
	cmd.Flags().StringVar(&folder, "data", "", dataFolderUsage)
	cmd.Flags().StringVar(&nodeTypes, "node-types", "", "a CSV `file` of node types (default ec2-types.csv in the data folder)")
	cmd.Flags().StringSliceVar(&nodes, "node", []string{"m6i.2xlarge", "m6i.8xlarge"}, "build a cluster of each of these `types`")
	cmd.Flags().IntVar(&options.Seeds, "seeds", 3, "the `number` of runs at the defaults, each with another order of placing pods")
	cmd.Flags().StringVar(&policy, "policy", "{}", "podfit's policy, as `YAML`")
	cmd.Flags().BoolVar(&options.Brief, "brief", false, "leave out KRR's rule, and the sweep for equal harm")
	markdown := cmd.Flags().Bool("markdown", false, "print the tables as Markdown")
	cmd.MarkFlagsMutuallyExclusive("output", "markdown")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if options.Seeds < 1 || len(nodes) == 0 {
			return errors.New("want one of --seeds and of --node, or more")
		}
		parsed, err := sizer.ParsePolicy(policy, &options.Policy)
		if err != nil {
			return fmt.Errorf("--policy: %w", err)
		}
		options.Policy, folder = *parsed, dataFolder(folder)
		if options.Nodes, err = cluster.ReadNodeTypes(cmp.Or(nodeTypes, filepath.Join(folder, "ec2-types.csv")), nodes); err != nil {
			return err
		}
		result := cluster.Report{Seeds: options.Seeds}
		for _, t := range chosenTraces(folder, names) {
			fmt.Fprintln(cmd.ErrOrStderr(), "simulating", t.Name)
			compared, err := cluster.Compare(cmd.Context(), &t, &options)
			if err != nil {
				return err
			}
			result.Comparisons = append(result.Comparisons, compared...)
		}
		if *markdown {
			return result.WriteMarkdown(cmd.OutOrStdout())
		}
		return output.write(cmd.OutOrStdout(), result)
	}
	return cmd
}

func chosenTraces(folder string, names []string) (chosen []cluster.Trace) {
	all := cluster.RealTraces(folder)
	if len(names) == 0 {
		return all
	}
	for _, name := range names {
		if i := slices.IndexFunc(all, func(t cluster.Trace) bool { return t.Name == name }); i >= 0 {
			chosen = append(chosen, all[i])
		} else {
			chosen = append(chosen, cluster.Trace{Name: filepath.Base(name), Files: []string{name}})
		}
	}
	return chosen
}
