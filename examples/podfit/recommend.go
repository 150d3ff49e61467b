package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/internal/quantity"
	"github.com/podfit/podfit/recommender"
)

func newRecommendCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recommend",
		Short: "Recommend requests for each container and node class",
		Example: `  podfit recommend --prometheus http://localhost:9090
  podfit recommend --trace usage.csv.gz --state history.db
  podfit recommend --state history.db --for-node big,96,192Gi --output html > report.html`,
		Args: onlyFlags,
	}
	var options report.Options
	flags, output := addHistoryFlags(cmd, false), addRecommendOutputFlag(cmd)
	cmd.Flags().Var((*labelsFlag)(&flags.prometheus.config.GroupBy), "group-by", "Prometheus: take bare pods and one-off Jobs with the same value of this `LABEL` as one workload (repeatable)")
	cmd.Flags().Var((*forNodeFlag)(&options.ForNodes), "for-node", "add rows for a node `CLASS,CPU,MEMORY` that need not exist (repeatable)")
	cmd.Flags().BoolVar(&options.Nodes, "nodes", false, "add a row for each node of a DaemonSet or static pod")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.state == "" && !flags.hasSource() {
			return errors.New("there is no history to read; give " + sourceFlags + ", or try podfit demo")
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
		for i := range options.ForNodes {
			options.ForNodes[i].ClassLabels = classLabels(flags.classifier)
		}
		options.AsOf, options.Current = h.notes.Clock.asOf(), h.notes.Requests.Current(h.all, h.notes.Clock.present())
		return output.write(report.NewRecommendations(h, options), env.stdout)
	}
	return cmd
}

func addRecommendOutputFlag(cmd *cobra.Command) *outputFlag[*report.Recommendations] {
	return addOutputFlag(cmd, []format[*report.Recommendations]{
		{"table", (*report.Recommendations).WriteTable},
		{"json", (*report.Recommendations).WriteJSON},
		{"csv", (*report.Recommendations).WriteCSV},
		{"html", (*report.Recommendations).WriteHTML},
		{"yaml", (*report.Recommendations).WriteYAML},
	}...)
}

// forNodeFlag is --for-node.
type forNodeFlag []recommender.Node

func (f *forNodeFlag) Set(text string) error {
	// A class that several labels define has commas of its own.
	parts := strings.Split(text, ",")
	last := len(parts) - 1
	if last < 2 {
		return errors.New("want CLASS,CPU,MEMORY, such as big,96,192Gi")
	}
	node := recommender.Node{Class: strings.TrimSpace(strings.Join(parts[:last-1], ","))}
	node.CPU, node.Memory = quantity.Value(parts[last-1]), quantity.Value(parts[last])
	switch {
	case node.Class == "" || len(node.Class) > 253:
		return errors.New("the class needs a name of 1 to 253 bytes")
	case node.CPU <= 0 || node.CPU > 1e5:
		return fmt.Errorf("CPU %q is not a node's cores, such as 96", parts[last-1])
	case node.Memory < 1<<20 || node.Memory > 1<<50:
		return fmt.Errorf("memory %q is not a node's memory with its unit, such as 192Gi", parts[last])
	}
	for _, earlier := range *f {
		if earlier.Class == node.Class && earlier != node {
			return fmt.Errorf("the class %q has been given another size", node.Class)
		}
	}
	*f = append(*f, node)
	return nil
}

func (*forNodeFlag) String() string { return "" }

func (*forNodeFlag) Type() string { return "node" }
