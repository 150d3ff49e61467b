package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

type simulateFlags struct {
	scenarios, objects       []string
	trace, nodeTypes, policy fileFlag
	prometheus               prometheusFlags
	warmup                   durationFlag
	mode                     string
	seed                     uint64
}

// simulation is the result of the built-in scenarios, or of a recording.
type simulation interface {
	WriteTable(io.Writer) error
	WriteJSON(io.Writer) error
	WriteHTML(io.Writer) error
}

func newSimulateCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Show what podfit would do to your cluster's bill and pods, or to synthetic workloads",
		Example: `  podfit simulate --prometheus http://localhost:9090 --node-types types.csv
  podfit simulate --trace usage.csv --objects workloads.yaml --output html > cluster.html
  podfit simulate --scenario leak --policy policy.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("%q needs a flag before it, such as --trace or --scenario", args[0])
			}
			return nil
		},
	}
	var flags simulateFlags
	cmd.Flags().SortFlags = false
	cmd.Flags().StringSliceVar(&flags.scenarios, "scenario", nil, "run only the synthetic scenario of this `NAME`, such as steady or leak (repeatable)")
	addTraceFlag(cmd, &flags.trace)
	flags.prometheus.addTo(cmd)
	cmd.Flags().StringArrayVar(&flags.objects, "objects", nil, "take templates, HPAs and budgets from the manifests or kubectl dump in `FILE` (repeatable)")
	cmd.Flags().Var(&flags.nodeTypes, "node-types", "add nodes of the types in a CSV `FILE`")
	cmd.Flags().Var(&flags.warmup, "warmup", "leave the first `DURATION` of a recording, such as 7d, out of the figures")
	addPolicyFlag(cmd, &flags.policy)
	cmd.Flags().StringVar(&flags.mode, "mode", string(simulate.DefaultMode), "`MODE` in which sizes apply: auto, in-place, or create for new pods only")
	cmd.Flags().Uint64Var(&flags.seed, "seed", 0, "`NUMBER` that synthetic noise and the order of placing pods come from")
	output := addOutputFlag(cmd, []format[simulation]{
		{"table", simulation.WriteTable},
		{"json", simulation.WriteJSON},
		{"html", simulation.WriteHTML},
	}...)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out, err := flags.simulate(cmd.Context(), env)
		if err != nil {
			return err
		}
		return output.write(out, env.stdout)
	}
	return cmd
}

func (f *simulateFlags) hasCluster() bool {
	return f.trace != "" || f.prometheus.url != "" || len(f.objects) > 0
}

func (f *simulateFlags) check() error {
	switch {
	case !slices.Contains([]sizer.Mode{sizer.ModeAuto, sizer.ModeInPlace, sizer.ModeCreate}, sizer.Mode(f.mode)):
		return fmt.Errorf("--mode is %q; want auto, in-place or create", f.mode)
	case f.hasCluster() && len(f.scenarios) > 0:
		return errors.New("a --scenario is synthetic, and takes no --trace, --prometheus or --objects")
	case f.hasCluster():
		return nil
	case f.nodeTypes != "" || f.warmup != 0 || len(f.prometheus.config.Namespaces) > 0:
		return errors.New("--node-types, --warmup and --namespace need --trace, --prometheus or --objects")
	}
	return f.prometheus.checkUnused()
}

func (f *simulateFlags) simulate(ctx context.Context, env *environment) (out simulation, err error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	policy, err := env.readPolicy(f.policy)
	if err != nil {
		return nil, err
	}
	rec, err := policy.New(recommender.Config{})
	if err != nil {
		return nil, err
	}
	if f.hasCluster() {
		out, err = f.simulateCluster(ctx, env, rec)
	} else {
		out, err = f.simulateScenarios(ctx, env, rec)
	}
	if err == nil {
		env.warnOfMisspellings(f.policy, policy, rec.Series())
	}
	return out, err
}

func scenarioNames() string {
	var names []string
	for _, s := range simulate.BuiltIn() {
		names = append(names, s.Name)
	}
	return strings.Join(names, ", ")
}

// chosen returns the scenarios in the order given, or else all of them.
func (f *simulateFlags) chosen() ([]simulate.Scenario, error) {
	all := simulate.BuiltIn()
	if len(f.scenarios) == 0 {
		return all, nil
	}
	var chosen []simulate.Scenario
	for n, name := range f.scenarios {
		i := slices.IndexFunc(all, func(s simulate.Scenario) bool { return s.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; want one of %s", name, scenarioNames())
		}
		if !slices.Contains(f.scenarios[:n], name) {
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// simulateScenarios shares the recommender, as each scenario is a workload of its own.
func (f *simulateFlags) simulateScenarios(ctx context.Context, env *environment, rec *recommender.Recommender) (*report.Simulation, error) {
	out := &report.Simulation{Mode: sizer.Mode(f.mode), Seed: f.seed}
	scenarios, err := f.chosen()
	if err != nil {
		return nil, err
	}
	defer env.console.endProgress()
	for i, scenario := range scenarios {
		env.console.progress("Simulating scenario %d of %d", i+1, len(scenarios))
		run := report.Simulated{Scenario: scenario}
		if run.Template, err = simulate.Run(ctx, scenario, simulate.Options{Mode: sizer.ModeOff, Seed: f.seed}); err != nil {
			return nil, err
		}
		if run.Podfit, err = simulate.Run(ctx, scenario, simulate.Options{Recommender: rec, Mode: out.Mode, Seed: f.seed, OnStep: run.Add}); err != nil {
			return nil, err
		}
		out.Runs = append(out.Runs, run)
	}
	return out, nil
}
