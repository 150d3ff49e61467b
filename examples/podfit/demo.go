package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30

	demoDays = 7
	demoStep = 10 * time.Minute
	demoNote = `This fleet is synthetic: three DaemonSets on %d nodes of five classes, simulated for %d days.
"One size" is the same request on every node; beside it is one size per node class.
No %s node has existed yet, so its sizes are predicted.`
)

func newDemoCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Compare one size for all nodes with one per class, on a synthetic fleet",
		Args:  cobra.NoArgs,
	}
	options := report.Options{CurrentName: "one size"}
	output := addReportFlags(cmd, &options, env.console)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r, err := recommender.New(recommender.Config{})
		if err != nil {
			return err
		}
		agents, nodes, end := demoAgents(), demoNodes(), time.Date(2026, time.January, 12, 0, 0, 0, 0, time.UTC)
		if err := simulateFleet(r, agents, nodes, end); err != nil {
			return err
		}
		var requests report.RequestLog
		for _, a := range agents {
			pooled := r.Recommend(a.on(recommender.Node{}))
			for _, node := range nodes {
				requests.Observe(a.on(node), end, recommender.Measured(pooled.CPU.Target), recommender.Measured(pooled.Memory.Target))
			}
		}
		options.Current = requests.Current(r.Series(), end)
		unseen := recommender.Node{Class: "m.24xlarge", CPU: 96, Memory: 384 * gibibyte}
		options.AsOf, options.Note, options.ForNodes = end, fmt.Sprintf(demoNote, len(nodes), demoDays, unseen.Class), []recommender.Node{unseen}
		recommendations, err := report.NewRecommendations(cmd.Context(), r, options)
		if err != nil {
			return err
		}
		return output.write(recommendations, env.stdout)
	}
	return cmd
}

// agent is a DaemonSet, with its typical need on a node in cores and bytes.
type agent struct {
	name string
	need func(recommender.Node) (cpu, memory float64)
}

func (a agent) on(node recommender.Node) recommender.Container {
	return recommender.Container{Workload: recommender.Workload{Kind: "DaemonSet", Name: a.name}, Pod: a.name + "-" + node.Name, Node: node}
}

// demoAgents returns one whose need follows node cores, one whose need follows
// node memory, and one whose need follows neither.
func demoAgents() []agent {
	return []agent{
		{"logs", func(n recommender.Node) (cpu, memory float64) { return 0.02 + 0.012*n.CPU, (60 + 14*n.CPU) * mebibyte }},
		{"profiler", func(n recommender.Node) (cpu, memory float64) { return 0.04, 40*mebibyte + n.Memory/400 }},
		{"storage", func(recommender.Node) (cpu, memory float64) { return 0.015, 30 * mebibyte }},
	}
}

func demoNodes() []recommender.Node {
	var nodes []recommender.Node
	for _, class := range []struct {
		name       string
		count      int
		cores, gib float64
	}{{"m.large", 16, 2, 8}, {"r.2xlarge", 8, 8, 64}, {"c.4xlarge", 6, 16, 32}, {"r.8xlarge", 3, 32, 256}, {"c.16xlarge", 2, 64, 128}} {
		for range class.count {
			nodes = append(nodes, recommender.Node{Name: fmt.Sprint("node-", len(nodes)), Class: class.name, CPU: class.cores, Memory: class.gib * gibibyte})
		}
	}
	return nodes
}

// simulateFleet gives each need a daily wave and noise, the same in every run.
func simulateFleet(into recommender.Observer, agents []agent, nodes []recommender.Node, end time.Time) error {
	random := rand.New(rand.NewPCG(1, 2))
	for ago := demoDays * 24 * time.Hour; ago >= 0; ago -= demoStep {
		wave := math.Sin(2 * math.Pi * ago.Hours() / 24)
		for _, a := range agents {
			for _, node := range nodes {
				cpu, memory := a.need(node)
				err := into.Observe(a.on(node), recommender.Sample{
					Time: end.Add(-ago), Window: demoStep,
					CPU:    recommender.Measured(cpu * math.Exp(0.2*wave+0.1*random.NormFloat64())),
					Memory: recommender.Measured(memory * math.Exp(0.05*wave+0.02*random.NormFloat64())),
				})
				if err != nil {
					return err
				}
			}
		}
	}
	return nil
}
