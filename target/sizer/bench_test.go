package sizer_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// sizedPod returns a running pod of two containers, with eight days of history and the size that they call for.
func sizedPod(b *testing.B) (*world, *corev1.Pod, []sizer.Usage) {
	w := newWorld(b, learning(b), app("cpu=1 memory=1Gi", "memory=2Gi"), podtest.Container("proxy", "cpu=100m memory=128Mi", ""))
	usage := []sizer.Usage{using(0.3, 400), using(0.02, 40)}
	usage[1].Container = "proxy"
	first := w.subject(w.run())
	for range 8 * 24 * 12 {
		w.wait(5 * time.Minute)
		require.NoError(b, first.Observe(w.now, 5*time.Minute, usage...))
	}
	pod := w.newPod()
	require.Equal(b, sizer.ActionResize, w.admit(pod).Action)
	return w, w.start(pod), usage
}

// BenchmarkAsk goes from a pod to its decision, Resolve included but for "resolved".
func BenchmarkAsk(b *testing.B) {
	w, running, usage := sizedPod(b)
	ctx, created := b.Context(), w.newPod()
	b.Run("running", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			subject, err := w.sizer.Resolve(ctx, running)
			if err == nil {
				_, err = subject.Decide(ctx, w.now, usage...)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("resolved", func(b *testing.B) {
		b.ReportAllocs()
		subject := w.subject(running)
		for b.Loop() {
			if _, err := subject.Decide(ctx, w.now, usage...); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("new", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			subject, err := w.sizer.Resolve(ctx, created)
			if err == nil {
				_, err = subject.Admit(ctx, w.now)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkObserveOneContainer(b *testing.B) {
	w, pod, usage := sizedPod(b)
	subject := w.subject(pod)
	for b.Loop() {
		w.wait(10 * time.Second)
		if err := subject.Observe(w.now, 10*time.Second, usage[0]); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkDaemons sizes 20 DaemonSets, seen on 6 types of node, for 600 types of 120 sizes.
func BenchmarkDaemons(b *testing.B) {
	nodes := make([]*corev1.Node, 600)
	for i := range nodes {
		cores := 2 + 4*(i%30)
		nodes[i] = newNode("", fmt.Sprint("type-", i), fmt.Sprintf("cpu=%d memory=%dGi", cores, cores<<(1+i/30%4)))
	}
	w := newWorld(b, learning(b))
	sets := make([]appsv1.DaemonSet, 20)
	for i := range sets {
		sets[i].ObjectMeta = metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("agent-", i)}
		sets[i].Spec.Template.Spec.Containers = []corev1.Container{app("cpu=500m memory=1Gi", "memory=4Gi")}
		for _, node := range nodes[:6] {
			size := node.Status.Capacity
			cores := size.Cpu().AsApproximateFloat64()
			c := recommender.Container{
				Workload: recommender.Workload{Namespace: "shop", Kind: "DaemonSet", Name: sets[i].Name}, Name: "app", Pod: size.Cpu().String(),
				Node: recommender.Node{Class: node.Labels[corev1.LabelInstanceTypeStable], CPU: cores, Memory: size.Memory().AsApproximateFloat64()},
			}
			for hour := range 8 * 24 {
				require.NoError(b, w.config.Recommender.Observe(c, recommender.Sample{
					Time: monday.Add(time.Duration(hour) * time.Hour), Window: time.Hour,
					CPU: recommender.Measured(0.02 + 0.004*cores), Memory: recommender.Measured((60 + 5*cores) * mi),
				}))
			}
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		daemons, err := w.sizer.Daemons(b.Context(), w.now, sets, sizer.Settings{Mode: sizer.ModeCreate})
		require.NoError(b, err)
		for _, node := range nodes {
			if pods := daemons.On(node); len(pods) != len(sets) || pods[0].Memory == 1<<30 {
				b.Fatal("not sized:", pods)
			}
		}
	}
}
