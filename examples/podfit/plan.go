package main

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/plan"
	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const dumpObjects = "kubectl get pods,deployments,replicasets,statefulsets,daemonsets,cronjobs,jobs,nodes,namespaces,limitranges,resourcequotas,hpa -A -o yaml"

func newPlanCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan --objects FILE...",
		Short: "Show what each pod of a kubectl dump would be created with",
		Long: "Show each pod's workload, its node class, and the resources that it would be created with,\n" +
			"or why it would be left alone. A workload without pods is planned by its template.\n" +
			"This is a dry run: it changes neither a cluster nor the state.",
		Example: "  " + dumpObjects + " > cluster.yaml\n  podfit plan --objects cluster.yaml --prometheus http://localhost:9090\n" +
			"  helm template web ./chart | podfit plan --objects - --namespace shop --state history.db",
	}
	var paths []string
	var options plan.Options
	cmd.Flags().StringArrayVar(&paths, "objects", nil, "read the objects from one or more YAML or JSON `FILE`s; - is standard input")
	flags := addHistoryFlags(cmd, true)
	cmd.Flags().Var((*labelsFlag)(&options.GroupBy), "group-by", "take pods with the same value of this `LABEL` as one workload (repeatable)")
	cmd.Flags().Var((*labelsFlag)(&options.RoleBy), "role-by", "size a workload's pods apart by their value of this `LABEL` (repeatable)")
	cmd.Flags().Var((*forNodeFlag)(&options.ForNodes), "for-node", "also show what the DaemonSets would get on a node `CLASS,CPU,MEMORY[,FAMILY]` that need not exist (repeatable)")
	output := addOutputFlag(cmd, []format[report.Plan]{{"table", report.Plan.WriteTable}, {"json", report.Plan.WriteJSON}}...)

	cmd.RunE = func(cmd *cobra.Command, morePaths []string) error {
		if len(paths) == 0 {
			return errors.New("there are no pods to plan for; give --objects with what this prints: " + dumpObjects)
		}
		objects, err := env.readObjects(slices.Concat(paths, morePaths), flags.prometheus.config.Namespaces...)
		if err != nil {
			return err
		}
		if len(objects.Pods)+len(objects.Workloads) == 0 {
			return errors.New("the objects hold no pod or workload; want what helm template prints, or this: " + dumpObjects)
		}
		// The objects stay to the end, and by default garbage may grow as large as they are.
		defer debug.SetGCPercent(debug.SetGCPercent(40))
		flags.liveNode = plan.Nodes(objects, flags.classifier)
		if flags.prometheus.url != "" {
			flags.prometheus.config.GroupBy, flags.prometheus.config.RoleBy = options.GroupBy, options.RoleBy
		}
		var planner *plan.Planner
		flags.prepare = func(h *history) (err error) {
			options.Policy = (*sizer.ClusterPolicy)(h.policy)
			options.Classifier, options.Namespaces = flags.classifier, flags.prometheus.config.Namespaces
			planner, err = plan.NewPlanner(cmd.Context(), objects, h.Recommender, options)
			return err
		}
		h, err := flags.load(cmd.Context(), env)
		if err != nil {
			return err
		}
		planned, err := planner.Make(cmd.Context(), h.notes.Clock.asOf())
		if err != nil {
			return err
		}
		if len(planned.Pods)+len(planned.NodeTypes) == 0 {
			return fmt.Errorf("the objects hold no pod in the namespace %s, and no workload", strings.Join(options.Namespaces, " or "))
		}
		env.warnOfMisspellings(flags.policy, h.policy, slices.Concat(h.all, planned.Containers))
		warnOfUnknownFamilies(env.console, options.ForNodes, h.all)
		warnOfGaps(env.console, planned, h, flags.classifier)
		return output.write(planned.Plan, env.stdout)
	}
	return cmd
}

// warnOfGaps says what to add or correct for a fuller plan.
func warnOfGaps(console *console, planned *plan.Plan, h *history, classifier recommender.Classifier) {
	if len(planned.MissingKinds) > 0 {
		console.warn("some pods name objects that were not given, so any policy on those is not followed; add to --objects what this prints: kubectl get %s -A -o yaml", strings.Join(planned.MissingKinds, ","))
	}
	switch {
	case len(h.all) == 0:
		console.warn("there is no history to size the pods by; give %s", sourceFlags)
	case planned.Matched == 0:
		console.warn("the history matches no pod: it has %s, while the pods have %s", someOf(planned.Unmatched), someOf(namesOf(planned.Containers)))
	case len(planned.Unmatched) > 0:
		console.warn("some history matches no pod: %s", someOf(planned.Unmatched))
	}
	var others []string
	for _, s := range h.all {
		switch labels := s.Container.Node.ClassLabels; {
		case s.Level != recommender.LevelClass:
		case labels == classLabels(classifier):
			return
		case labels == "":
			others = append(others, "without --class-label")
		default:
			others = append(others, fmt.Sprintf("with --class-label %s", labels))
		}
	}
	if len(others) > 0 {
		console.warn("the history's node classes do not match the pods', because they were made %s", slices.Max(others))
	}
}

func namesOf(series []recommender.Series) []string {
	names := []string{"no known workload"}
	if len(series) > 0 {
		names = nil
	}
	for _, s := range series {
		names = append(names, s.Container.String())
	}
	return names
}
