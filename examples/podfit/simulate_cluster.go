package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/internal/nodetypes"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/simulate/recording"
	"github.com/podfit/podfit/target/sizer"
)

// simulateCluster runs recorded workloads on one cluster, as their templates have them and under podfit.
func (f *simulateFlags) simulateCluster(ctx context.Context, env *environment, rec *recommender.Recommender) (*report.ClusterSimulation, error) {
	out := &report.ClusterSimulation{Mode: sizer.Mode(f.mode), Seed: f.seed}
	types, err := f.readNodeTypes(env, out)
	if err != nil {
		return nil, err
	}
	recorded, err := f.record(ctx, env)
	if err != nil {
		return nil, err
	}
	scenario, assumed, err := recorded.Scenario(withPrices(orAssumedTypes(types, recorded, out), out))
	if err != nil {
		return nil, err
	}
	if scenario.Warmup = time.Duration(f.warmup); scenario.Warmup >= scenario.Duration {
		return nil, fmt.Errorf("--warmup is %s, and leaves nothing of the recording's %v", &f.warmup, scenario.Duration)
	}
	out.Scenario, out.Assumptions = scenario, append(describeAssumptions(&assumed), out.Assumptions...)
	defer env.console.endProgress()
	for _, run := range []struct {
		into *report.ClusterRun
		name string
		mode sizer.Mode
	}{{&out.Template, "the templates", sizer.ModeOff}, {&out.Podfit, "podfit", out.Mode}} {
		options := simulate.Options{Recommender: rec, Mode: run.mode, Seed: f.seed, OnCluster: func(step simulate.ClusterStep) {
			run.into.Add(step)
			env.console.progress("Simulating %s: %.0f%%", run.name, 100*step.Elapsed.Hours()/scenario.Duration.Hours())
		}}
		run.into.Result, err = simulate.Run(ctx, scenario, options)
		if errors.Is(err, simulate.ErrTooLarge) && len(assumed.NoTemplate) > 0 {
			return nil, fmt.Errorf("%w; where no request was recorded, the highest usage stands in for it", err)
		} else if err != nil {
			return nil, err
		}
	}
	if scenario.Duration <= 7*24*time.Hour && f.policy == "" && len(assumed.NoUsage) < len(scenario.Workloads) {
		env.console.warn("the recording is no longer than a week, for which podfit lowers nothing; a --policy with minHistorySeconds shows what would come later")
	}
	return out, nil
}

// readNodeTypes returns nil without --node-types.
func (f *simulateFlags) readNodeTypes(env *environment, out *report.ClusterSimulation) (nodes []simulate.Node, err error) {
	if f.nodeTypes == "" {
		return nil, nil
	}
	err = env.read(f.nodeTypes, func(r io.Reader) error {
		types, ignored, err := nodetypes.Read(r)
		if len(ignored) > 0 {
			env.console.warn("%s: ignored the unknown columns %.300s", f.nodeTypes, strings.Join(ignored, ", "))
		}
		if nodes = nodetypes.Ordinary(types); len(nodes) < len(types) {
			out.Assume("The pods need amd64 and no GPU, which leaves %d of the %d types of node.", len(nodes), len(types))
		}
		return err
	})
	return nodes, err
}

func orAssumedTypes(types []simulate.Node, recorded *recording.Recording, out *report.ClusterSimulation) []simulate.Node {
	if len(types) > 0 {
		return types
	}
	if types = recorded.Classes(); len(types) > 0 {
		out.Assume("Without --node-types, the types of node are the recorded classes, and all of a node is allocatable.")
		return types
	}
	out.Assume("Without --node-types, nodes have 4 to 192 cores and 4Gi for each, all of it allocatable.")
	for _, cores := range []float64{4, 8, 16, 32, 64, 96, 192} {
		types = append(types, simulate.Node{Class: fmt.Sprintf("%vcpu-%vGi", cores, 4*cores), CPU: cores, Memory: cores * (4 << 30)})
	}
	return types
}

func withPrices(types []simulate.Node, out *report.ClusterSimulation) []simulate.Node {
	prices := report.DefaultPrices()
	if slices.ContainsFunc(types, func(n simulate.Node) bool { return n.Price == 0 }) {
		out.Assume("A type without a usd_per_hour costs $%v a core-hour and $%v a GiB-hour.", prices.CPU, prices.Memory)
	}
	for i := range types {
		n := &types[i]
		n.Price = cmp.Or(n.Price, prices.CPU*(n.CPU+n.SystemCPU)+prices.Memory*(n.Memory+n.SystemMemory)/(1<<30))
	}
	return types
}

func describeAssumptions(assumed *recording.Assumptions) (sentences []string) {
	add := func(workloads []string, what string) {
		if len(workloads) > 0 {
			sentences = append(sentences, what+": "+someOf(workloads)+".")
		}
	}
	add(assumed.NoTemplate, "Where no request was recorded, the template is assumed to request the highest recorded usage (--objects gives the real ones)")
	add(assumed.NoUsage, "Without usage from --trace or --prometheus, a workload keeps its template and uses nothing")
	add(assumed.NoRunTime, "A run without an uptime is assumed to have lasted half an hour")
	add(assumed.SomeNodes, "A DaemonSet that ran on under half of the nodes is placed like a Deployment")
	if assumed.RecordedNodes {
		sentences = append(sentences, "There are only DaemonSets, so the nodes are the recorded ones.")
	}
	return sentences
}

// record reads the objects first, as they are quick to fail.
func (f *simulateFlags) record(ctx context.Context, env *environment) (*recording.Recording, error) {
	recorded := &scopedRecording{namespaces: f.prometheus.config.Namespaces}
	if len(f.objects) > 0 {
		objects, err := env.readObjects(f.objects, recorded.namespaces...)
		if err == nil {
			err = recorded.declare(ctx, objects, env.console)
		}
		if err != nil {
			return nil, err
		}
	}
	if f.trace != "" {
		if err := env.readTrace(ctx, f.trace, recorded, trace.Options{}); err != nil {
			return nil, err
		}
	}
	if f.prometheus.url == "" {
		return &recorded.Recording, f.prometheus.checkUnused()
	}
	server, err := f.prometheus.newServer(env)
	if err != nil {
		return nil, err
	}
	return &recorded.Recording, recorded.readFrom(ctx, server)
}

// scopedRecording keeps to the namespaces of --namespace.
type scopedRecording struct {
	recording.Recording
	namespaces []string
}

func (r *scopedRecording) covers(namespace string) bool {
	return len(r.namespaces) == 0 || slices.Contains(r.namespaces, namespace)
}

func (r *scopedRecording) Observe(c recommender.Container, s recommender.Sample) error {
	if !r.covers(c.Workload.Namespace) {
		return nil
	}
	return r.Recording.Observe(c, s)
}

func (r *scopedRecording) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	if !r.covers(c.Workload.Namespace) {
		return nil
	}
	return r.Recording.ObserveOOM(c, kill)
}

func (r *scopedRecording) readFrom(ctx context.Context, s *server) error {
	if err := s.check(ctx); err != nil {
		return err
	}
	result, err := s.Sync(ctx, s.end, r)
	s.console.endProgress()
	if err != nil {
		return err
	}
	losses := describeLosses(&result)
	if result.Samples == 0 {
		return errors.New(strings.Join(append([]string{"no usage could be read from Prometheus"}, losses...), "; "))
	}
	for _, loss := range losses {
		s.console.warn("Prometheus: %s", loss)
	}
	return nil
}
