package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/target/sizer"
)

func newRecommendCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recommend",
		Short: "Show what to change first, what it saves, and the patch",
		Example: `  podfit recommend --prometheus http://localhost:9090
  podfit recommend --trace usage.csv.gz --state history.db
  podfit recommend --state history.db --top 20 --output patch > sizes.yaml
  podfit recommend --state history.db --for-node big,96,192Gi --output html > report.html`,
		Args: onlyFlags,
	}
	var options report.Options
	var objects []string
	flags, output := addHistoryFlags(cmd, false), addReportFlags(cmd, &options, env.console)
	cmd.Flags().StringArrayVar(&objects, "objects", nil, "take templates, policies, HPAs and LimitRanges from a YAML or JSON `FILE` (repeatable)")
	cmd.Flags().Var((*labelsFlag)(&flags.prometheus.config.GroupBy), "group-by", "Prometheus: take pods with the same value of this `LABEL` as one workload (repeatable)")
	cmd.Flags().Var((*labelsFlag)(&flags.prometheus.config.RoleBy), "role-by", "Prometheus: size a workload's pods apart by their value of this `LABEL` (repeatable)")
	cmd.Flags().Var((*forNodeFlag)(&options.ForNodes), "for-node", "add rows for a node `CLASS,CPU,MEMORY[,FAMILY]` that need not exist (repeatable)")
	cmd.Flags().BoolVar(&options.Nodes, "nodes", false, "add a row for each node of a DaemonSet or static pod")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if flags.state == "" && !flags.hasSource() {
			return errors.New("there is no history to read; give " + sourceFlags + ", or try podfit demo")
		}
		if options.Objects, err = env.readObjects(objects, flags.prometheus.config.Namespaces...); err != nil {
			return err
		}
		h, err := flags.load(cmd.Context(), env)
		if err != nil {
			return err
		}
		switch namespaces := flags.prometheus.config.Namespaces; {
		case len(h.all) > 0 || slices.ContainsFunc(h.notes.Reset, flags.owns):
		case len(namespaces) > 0:
			return fmt.Errorf("there is no history in the namespace %s", strings.Join(namespaces, " or "))
		default:
			return errors.New("there is no readable history to recommend from")
		}
		env.warnOfMisspellings(flags.policy, h.policy, h.all)
		warnOfUnknownFamilies(env.console, options.ForNodes, h.all)
		for i := range options.ForNodes {
			options.ForNodes[i].ClassLabels = classLabels(flags.classifier)
		}
		options.AsOf, options.Current = h.notes.Clock.asOf(), h.notes.Requests.Current(h.all, h.notes.Clock.present())
		h.addAutoscalers(cmd.Context(), &options.Objects.Snapshot)
		options.Usage = h.notes.Usage
		if len(objects) > 0 {
			options.Policy = (*sizer.ClusterPolicy)(h.policy)
		} else {
			options.Caveat = caveat(options.Current, len(h.notes.Autoscalers) > 0)
		}
		recommendations, err := report.NewRecommendations(cmd.Context(), h, options)
		if err != nil {
			return err
		}
		return output.write(recommendations, env.stdout)
	}
	return cmd
}

// caveat names what the sources may have failed to show. They cannot tell that from there being none.
func caveat(current report.Current, showsAutoscalers bool) string {
	var unseen []string
	if !slices.ContainsFunc(current, func(c report.Running) bool { return c.Largest.CPULimit+c.Largest.MemoryLimit > 0 }) {
		unseen = append(unseen, "limits")
	}
	if !showsAutoscalers {
		unseen = append(unseen, "HPAs")
	}
	if unseen == nil {
		return ""
	}
	return "The input shows no " + strings.Join(unseen, " or ") + ". If there are any, the sizes do not allow for them: give the manifests to --objects."
}

func addReportFlags(cmd *cobra.Command, options *report.Options, console *console) *outputFlag[*report.Recommendations] {
	options.Prices = report.DefaultPrices()
	cmd.Flags().Var((*countFlag)(&options.Top), "top", "list only the first `N` containers: those that need a person, then the largest savings")
	cmd.Flags().Var((*priceFlag)(&options.Prices.CPU), "cpu-price", "the `USD` that a core costs for an hour")
	cmd.Flags().Var((*priceFlag)(&options.Prices.Memory), "memory-price", "the `USD` that a GiB costs for an hour")
	writePatches := func(r *report.Recommendations, w io.Writer) error {
		unpatched, err := r.WritePatches(w)
		for _, why := range slices.Sorted(maps.Keys(unpatched)) {
			console.warn("the patches leave out %s: %s", someOf(unpatched[why]), why)
		}
		return err
	}
	return addOutputFlag(cmd, []format[*report.Recommendations]{
		{"table", (*report.Recommendations).WriteTable},
		{"json", (*report.Recommendations).WriteJSON},
		{"csv", (*report.Recommendations).WriteCSV},
		{"html", (*report.Recommendations).WriteHTML},
		{"yaml", (*report.Recommendations).WriteYAML},
		{"patch", writePatches},
	}...)
}
