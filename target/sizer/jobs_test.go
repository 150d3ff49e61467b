package sizer_test

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/internal/testenv"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
	"github.com/podfit/podfit/target/sizer/sizertest"
)

// runner runs the pods of one job, one after another.
type runner struct {
	t        *testing.T
	sizer    *sizer.Sizer
	settings sizer.Settings
	template corev1.Container
	// edit, if not nil, changes each new pod before it is admitted.
	edit func(*corev1.Pod)
	// sampled has each run sampled too, as it ends.
	sampled bool
	// node is where the next pod runs.
	node string
	now  time.Time
	pods int
}

func newRunner(t *testing.T, memory string) *runner {
	cluster := new(sizer.Snapshot)
	cluster.Set(sizertest.Node("a", "a", "cpu=64 memory=2Ti"), sizertest.Node("b", "b", "cpu=96 memory=2Ti"))
	s, err := sizer.New(sizer.Config{Cluster: cluster, GroupBy: []string{"task"}})
	require.NoError(t, err)
	policy := &recommender.Policy{Memory: recommender.ResourcePolicy{Limit: recommender.LimitRequest}}
	return &runner{
		t: t, sizer: s, settings: sizer.Settings{Mode: sizer.ModeCreate, Group: "build", Policy: policy},
		template: sizertest.Container("app", "memory="+memory, "memory="+memory), node: "a", now: monday,
	}
}

func (r *runner) resolve(pod *corev1.Pod) *sizer.Subject {
	subject, err := r.sizer.ResolveWith(r.t.Context(), pod, r.settings)
	require.NoError(r.t, err)
	return subject
}

func (r *runner) admit() (*corev1.Pod, sizer.Decision) {
	r.pods++
	pod := sizertest.Pod(fmt.Sprint("run-", r.pods), *r.template.DeepCopy())
	if pod.Spec.RestartPolicy = corev1.RestartPolicyNever; r.edit != nil {
		r.edit(pod)
	}
	decision, err := r.resolve(pod).Admit(r.t.Context(), r.now)
	require.NoError(r.t, err)
	decision.Apply(&pod.ObjectMeta, &pod.Spec)
	return pod, decision
}

// next returns the memory that the next run would request.
func (r *runner) next() float64 {
	pod, _ := r.admit()
	return pod.Spec.Containers[0].Resources.Requests.Memory().AsApproximateFloat64()
}

func limitOf(pod *corev1.Pod) float64 {
	return pod.Spec.Containers[0].Resources.Limits.Memory().AsApproximateFloat64()
}

// attempt runs a pod for a second, and reports it twice, as a reconciler may.
func (r *runner) attempt(pod *corev1.Pod, need float64) (succeeded bool) {
	sizertest.Start(pod, r.node, r.now)
	r.now = r.now.Add(time.Second)
	if r.sampled {
		require.NoError(r.t, r.resolve(pod).Observe(r.now, time.Second, using(1, 0.99*min(need, limitOf(pod))/mi)))
	}
	if succeeded = need <= limitOf(pod); succeeded {
		sizertest.Finish(pod, r.now)
	} else {
		sizertest.Kill(pod, "app", r.now)
	}
	subject, usage := r.resolve(pod), sizer.Usage{Container: "app", Memory: recommender.Measured(min(need, limitOf(pod))), WholeRun: true}
	for late := range 2 {
		require.NoError(r.t, subject.ObserveStatus())
		require.NoError(r.t, subject.Observe(r.now.Add(time.Duration(late)*time.Minute), 0, usage))
	}
	return succeeded
}

// run returns the limit of each attempt, of which it makes up to ten.
func (r *runner) run(need float64) (limits []float64) {
	for done := false; !done && len(limits) < 10; {
		pod, _ := r.admit()
		limits, done = append(limits, limitOf(pod)), r.attempt(pod, need)
	}
	return limits
}

func (r *runner) repeat(runs int, need float64, gap time.Duration) {
	for range runs {
		require.Len(r.t, r.run(need), 1)
		r.now = r.now.Add(gap)
	}
}

const gib = 1 << 30

func TestThePodSaysWhetherItIsAJob(t *testing.T) {
	for kind, restart := range map[string]corev1.RestartPolicy{
		"": "Never", "SparkApplication": "Never", "TaskRun": "Never", "Build": "OnFailure",
		"LeaderWorkerSet": "Always", "CloneSet": "Always", "FlinkSessionJob": "Always",
	} {
		t.Run(kind, func(t *testing.T) {
			r := newRunner(t, "8Gi")
			r.settings.Group, r.edit = "", func(pod *corev1.Pod) {
				if pod.Spec.RestartPolicy = restart; kind == "" {
					pod.Labels = map[string]string{"task": "etl"}
				} else {
					pod.OwnerReferences = podtest.OwnedBy("example.com/v1", kind, "etl")
				}
			}
			sample := func(length time.Duration) {
				pod, _ := r.admit()
				sizertest.Start(pod, "a", r.now)
				subject := r.resolve(pod)
				for range length / (10 * time.Minute) {
					r.now = r.now.Add(10 * time.Minute)
					require.NoError(t, subject.Observe(r.now, 10*time.Minute, using(1, 300)))
				}
			}
			isJob := restart != "Always"
			sample(8 * day)
			assert.Equal(t, isJob, r.next() == 8*gib, "only a job waits for its first run to end")

			r.sizer = newRunner(t, "8Gi").sizer
			for range 5 {
				sample(time.Hour)
			}
			assert.Equal(t, isJob, r.next() < gib, "only a job counts runs")
		})
	}
}

func TestThreeWholeRunsSizeTheNext(t *testing.T) {
	r := newRunner(t, "8Gi")
	r.repeat(2, 300*mi, time.Minute)
	assert.EqualValues(t, 8*gib, r.next())
	r.repeat(1, 300*mi, time.Minute)
	assert.InDelta(t, 456*mi, r.next(), 2*mi)
	r.repeat(100, 300*mi, time.Minute)
	assert.InDelta(t, 315*mi, r.next(), 10*mi, "the margin shrinks as runs add up")
}

func TestARunOfAContainerThatThePodLacksIsAnError(t *testing.T) {
	r := newRunner(t, "8Gi")
	pod, _ := r.admit()
	err := r.resolve(pod).Observe(r.now, 0, sizer.Usage{Container: "ap", Memory: recommender.Measured(mi), WholeRun: true})
	assert.ErrorContains(t, err, "container ap of pod run-1: invalid value: the pod has no such container")
}

func TestRunsThatFailLowerNothing(t *testing.T) {
	r := newRunner(t, "8Gi")
	for range 5 {
		pod, _ := r.admit()
		sizertest.Start(pod, "a", r.now)
		r.now = r.now.Add(time.Hour)
		sizertest.Finish(pod, r.now)
		pod.Status.ContainerStatuses[0].State.Terminated.ExitCode = 1
		require.NoError(t, r.resolve(pod).Observe(r.now, time.Hour, sizer.Usage{Container: "app", Memory: recommender.Measured(20 * mi), WholeRun: true}))
	}
	assert.EqualValues(t, 8*gib, r.next())
}

func TestAKilledRunReachesItsNeedInThreeAttemptsAndIsRemembered(t *testing.T) {
	for name, prepare := range map[string]func(*runner){
		"the first run":        func(*runner) {},
		"after small runs":     func(r *runner) { r.repeat(20, 200*mi, time.Hour) },
		"after middling runs":  func(r *runner) { r.repeat(20, 1100*mi, time.Hour) },
		"after runs that fill": func(r *runner) { r.repeat(20, 1990*mi, day) },
		"with samples too":     func(r *runner) { r.sampled = true; r.repeat(20, 200*mi, time.Hour) },
		"on another class":     func(r *runner) { r.repeat(20, 200*mi, time.Hour); r.node = "b" },
		"under no policy":      func(r *runner) { r.settings.Policy = nil; r.repeat(20, 200*mi, time.Hour) },
		"in a Guaranteed pod": func(r *runner) {
			r.settings.Policy, r.template = nil, sizertest.Container("app", "cpu=1 memory=2Gi", "cpu=1 memory=2Gi")
		},
		"with a new image each time": func(r *runner) {
			r.edit = func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = pod.Name }
			r.repeat(20, 200*mi, time.Hour)
		},
	} {
		for _, need := range []float64{2.1 * gib, 3.9 * gib, 7 * gib, 7.95 * gib} {
			t.Run(fmt.Sprint(name, " ", need/gib), func(t *testing.T) {
				r := newRunner(t, "2Gi")
				prepare(r)
				limits := r.run(need)
				assert.LessOrEqual(t, len(limits), 3, limits)
				r.repeat(10, need, 3*day)
				assert.LessOrEqual(t, r.next(), 1.3*need)
				_, decision := r.admit()
				assert.False(t, decision.Advice.Containers[0].Memory.AtCeiling)
			})
		}
	}
}

func TestARunThatHasEndedProvesANeedAboveTheCeiling(t *testing.T) {
	r := newRunner(t, "2Gi")
	assert.Equal(t, []float64{2 * gib, 4 * gib, 8 * gib, 8 * gib}, r.run(12 * gib)[:4])
	pod, decision := r.admit()
	assert.Contains(t, fmt.Sprint(decision.Warnings), "needs more memory than it may be given")

	pod.Spec.Containers[0] = sizertest.Container("app", "memory=16Gi", "memory=16Gi")
	require.True(t, r.attempt(pod, 12*gib))
	assert.InDelta(t, 13.5*gib, r.next(), 1.5*gib)
	r.repeat(5, 12*gib, time.Hour)
	r.settings.Policy = nil
	assert.GreaterOrEqual(t, r.next(), 12.0*gib, "the request too, where it need not equal the limit")
}

func TestARunThatFillsItsLimitMovesNoCeiling(t *testing.T) {
	r := newRunner(t, "2Gi")
	for range 100 {
		pod, _ := r.admit()
		require.LessOrEqual(t, limitOf(pod), 8.0*gib)
		r.attempt(pod, limitOf(pod))
		r.now = r.now.Add(6 * time.Hour)
	}
}

func TestAJobsTemplateIsSizedFromTheRunsOfItsGroup(t *testing.T) {
	r := newRunner(t, "8Gi")
	r.repeat(3, 300*mi, time.Minute)
	job := sizertest.Job("next", sizer.ModeCreate, r.template)
	subject, err := r.sizer.ResolveTemplate(t.Context(), sizer.Template{
		APIVersion: "batch/v1", Kind: "Job", Object: job.Objects[0].(*batchv1.Job).ObjectMeta, Pod: job.Template, Settings: r.settings,
	})
	require.NoError(t, err)
	decision, err := subject.Admit(t.Context(), r.now)
	require.NoError(t, err)
	decision.Apply(&job.Template.ObjectMeta, &job.Template.Spec)
	assert.Equal(t, r.next(), limitOf(job.Pod("next-a")))
	assert.ErrorContains(t, r.sizer.Send(t.Context(), &decision, nil), "Send takes a decision of Decide")
}

func TestTheSizersOwnHistoryAndNotesExpireThoughItSeesOnlyKills(t *testing.T) {
	r := newRunner(t, "2Gi")
	kill := func(group string) {
		r.settings.Group = group
		pod, _ := r.admit()
		sizertest.Start(pod, "a", r.now)
		sizertest.Kill(pod, "app", r.now.Add(time.Minute))
		require.NoError(t, r.resolve(pod).ObserveStatus())
	}
	kill("another")
	kill("once")
	require.EqualValues(t, 4*gib, r.next())
	for range 120 {
		r.now = r.now.Add(day)
		kill("daily")
	}
	assert.LessOrEqual(t, r.sizer.Notes(), 2, "only the daily one, in two generations")
	r.settings.Group = "once"
	assert.EqualValues(t, 2*gib, r.next())
}

// score is how a way of sizing runs fares, with each request as its limit.
type score struct {
	kills, attempts int
	reserved, used  float64
}

func (s *score) add(need float64, limits []float64) {
	s.kills, s.attempts, s.used = s.kills+len(limits)-1, max(s.attempts, len(limits)), s.used+need
	for _, limit := range limits {
		s.reserved += limit
	}
}

func (s score) String() string {
	return fmt.Sprintf("%d kills, up to %d attempts, reserved %.3f", s.kills, s.attempts, s.reserved/s.used)
}

// It must win on each half of the kinds of build too, so that no few of them decide.
func TestRealBuildsAreKilledLessAndReserveLessThanByTheHighestRun(t *testing.T) {
	file, err := os.Open(testenv.Data(t, "builds.csv.gz"))
	require.NoError(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	require.NoError(t, err)
	rows, err := csv.NewReader(text).ReadAll()
	require.NoError(t, err)
	const timeColumn, kindColumn, memoryColumn = 0, 1, 4
	byKind := map[string][][]string{}
	for _, row := range rows[1:] {
		byKind[row[kindColumn]] = append(byKind[row[kindColumn]], row)
	}

	const template = 256 * gib
	var ours, rule [3]score // the two halves, and all
	for i, kind := range slices.Sorted(maps.Keys(byKind)) {
		r := newRunner(t, "256Gi")
		r.now = time.Time{}
		var peaks []float64
		for _, row := range byKind[kind] {
			seconds, _ := strconv.ParseInt(row[timeColumn], 10, 64)
			need, _ := strconv.ParseFloat(row[memoryColumn], 64)
			if at := time.Unix(seconds, 0); at.After(r.now) {
				r.now = at
			}
			limits, byRule := r.run(need), []float64{template}
			if len(peaks) >= 3 {
				if byRule[0] = 1.1 * slices.Max(peaks[max(0, len(peaks)-200):]); need > byRule[0] {
					byRule = append(byRule, template)
				}
			}
			peaks = append(peaks, need)
			for _, part := range []int{i % 2, 2} {
				ours[part].add(need, limits)
				rule[part].add(need, byRule)
			}
		}
	}
	for part, name := range []string{"first half", "second half", "all"} {
		t.Logf("%s: podfit %v; the rule %v", name, ours[part], rule[part])
		assert.Less(t, ours[part].kills, rule[part].kills)
		assert.Less(t, ours[part].reserved, rule[part].reserved)
		assert.LessOrEqual(t, ours[part].attempts, 3)
	}
}

func TestARunningJobThatIsShortGetsAWarningAndNoCallForANewPod(t *testing.T) {
	for policy, want := range map[corev1.RestartPolicy]sizer.Action{corev1.RestartPolicyNever: sizer.ActionNone, corev1.RestartPolicyAlways: sizer.ActionNewPod} {
		w := newWorld(t, wanting(2, 0), app("cpu=1", ""))
		pod := w.newPod()
		pod.OwnerReferences, pod.Annotations, pod.Spec.RestartPolicy = nil, map[string]string{sizer.ModeAnnotation: "create"}, policy
		d := w.decide(w.start(pod))
		assert.Equal(t, want, d.Action, policy)
		require.Len(t, d.Warnings, 1, policy)
		assert.Equal(t, sizer.WarningUnderProvisioned, d.Warnings[0].Kind)
	}
}
