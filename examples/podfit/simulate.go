package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

type simulateFlags struct {
	scenarios []string
	policy    fileFlag
	mode      string
	seed      uint64
}

func newSimulateCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "simulate",
		Short:   "Try a policy on synthetic workloads that react to what they are given",
		Example: "  podfit simulate\n  podfit simulate --scenario leak --policy policy.yaml --output html > leak.html",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("%q needs a flag before it, such as --scenario", args[0])
			}
			return nil
		},
	}
	var flags simulateFlags
	cmd.Flags().StringSliceVar(&flags.scenarios, "scenario", nil, "run only the scenario of this `NAME`: "+scenarioNames())
	addPolicyFlag(cmd, &flags.policy)
	cmd.Flags().StringVar(&flags.mode, "mode", string(sizer.ModeInPlace), "`MODE` in which sizes apply: in-place, or create for new pods only")
	cmd.Flags().Uint64Var(&flags.seed, "seed", 0, "`NUMBER` that the noise in the usage comes from")
	output := addOutputFlag(cmd, []format[*report.Simulation]{
		{"table", (*report.Simulation).WriteTable},
		{"json", (*report.Simulation).WriteJSON},
		{"html", (*report.Simulation).WriteHTML},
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

func (f *simulateFlags) simulate(ctx context.Context, env *environment) (*report.Simulation, error) {
	out := &report.Simulation{Mode: sizer.Mode(f.mode), Seed: f.seed}
	if out.Mode != sizer.ModeInPlace && out.Mode != sizer.ModeCreate {
		return nil, fmt.Errorf("--mode is %q; want in-place or create", f.mode)
	}
	scenarios, err := f.chosen()
	if err != nil {
		return nil, err
	}
	policy, err := env.readPolicy(f.policy)
	if err != nil {
		return nil, err
	}
	// Each scenario is a workload of its own, so they can share a recommender.
	rec, err := policy.New(recommender.Config{})
	if err != nil {
		return nil, err
	}
	for _, scenario := range scenarios {
		run := report.Simulated{Scenario: scenario}
		if run.Template, err = simulate.Run(ctx, scenario, simulate.Options{Mode: sizer.ModeOff, Seed: f.seed}); err != nil {
			return nil, err
		}
		if run.Podfit, err = simulate.Run(ctx, scenario, simulate.Options{Recommender: rec, Mode: out.Mode, Seed: f.seed, OnStep: run.Add}); err != nil {
			return nil, err
		}
		out.Runs = append(out.Runs, run)
	}
	env.warnOfMisspellings(f.policy, policy, rec.Series())
	return out, nil
}
