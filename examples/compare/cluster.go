package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/compare/internal/cluster"
	"github.com/podfit/podfit/target/sizer"
)

func newClusterCommand() *cobra.Command {
	var folder, nodeTypes, policy, cache string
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
	cmd.Flags().StringSliceVar(&nodes, "node", nil, "build a cluster of each of these `types` (default two sizes of m6i)")
	cpuOnly := cmd.Flags().Bool("cpu-only", false, "leave memory out, so that CPU decides the nodes")
	cmd.Flags().IntVar(&options.Seeds, "seeds", 3, "the `number` of runs at the defaults, each with another order of placing pods")
	cmd.Flags().StringVar(&policy, "policy", "{}", "podfit's policy, as `YAML`")
	cmd.Flags().BoolVar(&options.Brief, "brief", false, "leave out KRR's rule, and the sweep for equal harm")
	cmd.Flags().StringVar(&cache, "cache", "", "keep the rivals' figures in this `file`, and run only podfit again; delete it when the simulator or the sizer changes")
	markdown := cmd.Flags().Bool("markdown", false, "print the tables as Markdown")
	cmd.MarkFlagsMutuallyExclusive("output", "markdown")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if options.Seeds < 1 {
			return fmt.Errorf("--seeds is %d, want 1 or more", options.Seeds)
		}
		parsed, err := sizer.ParsePolicy(policy, &options.Policy)
		if err != nil {
			return fmt.Errorf("--policy: %w", err)
		}
		options.Policy, folder = *parsed, dataFolder(folder)
		if options.NodeTypes, err = cluster.ReadNodeTypes(cmp.Or(nodeTypes, filepath.Join(folder, "ec2-types.csv"))); err != nil {
			return err
		}
		if options.Cache, err = cluster.ReadCache(cache); err != nil {
			return err
		}
		result := cluster.Report{Seeds: options.Seeds}
		for _, t := range chosenTraces(folder, names) {
			if t.CPUOnly = *cpuOnly; len(nodes) > 0 {
				t.Nodes = nodes
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "simulating", t.Name)
			compared, err := cluster.Compare(cmd.Context(), &t, &options)
			if err == nil && cache != "" {
				err = options.Cache.Write(cache)
			}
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
			chosen = append(chosen, cluster.NewTrace(filepath.Base(name), name))
		}
	}
	return chosen
}
