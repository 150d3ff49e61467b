package recommender_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
)

func TestAWorkloadThatIsOptedInOnASaturdayIsNotCutBeforeItsWorkingDays(t *testing.T) {
	w := apply(t, resources{CPURequest: 2, MemoryRequest: gi}, nil)
	w.now, w.need = 5*day, func(*appliedPod) (float64, float64) {
		if inOfficeHours(w.now) {
			return 1.5, 300 * mi
		}
		return 0.1, 300 * mi
	}
	for range 14 * 4 {
		w.run(6 * time.Hour)
		require.GreaterOrEqual(t, w.has().CPURequest, 1.5, "on day %v", w.days())
	}
	assert.Less(t, w.has().MemoryRequest, 400.0*mi)
}

func TestARaisedTemplateIsAFloorForAWeek(t *testing.T) {
	w := apply(t, resources{CPURequest: 0.5, MemoryRequest: gi}, constant(0.2, 600*mi))
	w.run(10 * day)
	old, raised := w.pods[0], resources{CPURequest: 2, MemoryRequest: 6 * gi}
	w.pods = []*appliedPod{w.create("v2", raised), old}
	assert.Equal(t, raised, w.has(), "before any sample of it")

	w.run(7*day - 2*time.Hour)
	got := w.answer()
	assert.Equal(t, raised, w.has())
	assert.True(t, got.CPU.NewTemplate && got.Memory.NewTemplate)
	assert.Equal(t, 6.0*gi, got.Memory.Lower)
	assert.Contains(t, maps.Collect(got.Memory.Adjustments.All()), recommender.BoundTemplate)
	assert.Equal(t, 6.0*gi, w.Recommend(web).Memory.Target, "a caller that states no template")
	assertSized(t, 600*mi, w.ask(old).Memory)

	w.run(3 * time.Hour)
	assert.False(t, w.answer().Memory.NewTemplate)
	assertSized(t, 600*mi, w.answer().Memory)
}

func TestALoweredTemplateIsACapAndStays(t *testing.T) {
	for _, revision := range []string{"v1", "v2"} {
		w := apply(t, guaranteed(1, 2*gi), constant(0.5, 3*gi))
		w.run(3 * week)
		require.Positive(t, w.kills)
		w.release(revision, guaranteed(1, gi))
		w.need, w.most = constant(0.5, 600*mi), resources{}
		assert.Equal(t, 1.0*gi, w.answer().Memory.Upper)
		assert.False(t, w.answer().CPU.NewTemplate)
		w.run(3 * week)
		assert.Equal(t, 1.0*gi, w.most.MemoryLimit, revision)
	}
}

func TestAKillUnderALoweredTemplateOverrulesIt(t *testing.T) {
	w := apply(t, guaranteed(1, 4*gi), constant(0.5, 1100*mi))
	w.run(8 * day)
	w.release("v2", guaranteed(1, gi))
	w.run(3 * week)
	assert.Equal(t, 1, w.kills)
}

func TestGoingBackToAnEarlierTemplateIsAChangeToo(t *testing.T) {
	large := resources{MemoryRequest: 4 * gi}
	w := apply(t, large, constant(0.5, 600*mi))
	w.run(8 * day)
	w.release("v1", resources{MemoryRequest: gi})
	w.run(2 * day)
	w.release("v1", large)
	w.run(6 * day)
	assert.Equal(t, 4.0*gi, w.has().MemoryRequest)
}

func TestTheLeastCPUIsTenMillicoresOrTheTemplates(t *testing.T) {
	for template, want := range map[float64]float64{0.1: 0.01, 0.005: 0.005, 0: 0.01} {
		w := apply(t, resources{CPURequest: template, MemoryRequest: gi}, constant(0.001, gi/2))
		w.run(8 * day)
		assert.Equal(t, want, w.answer().CPU.Lower)
	}
}

func TestEachFailureAfterACutGoesBackToTheTemplateForTwiceAsLong(t *testing.T) {
	template := resources{CPURequest: 1, MemoryRequest: 8 * gi}
	w := apply(t, template, constant(1, 1.5*gi))
	w.pods = append(w.pods, w.create("v1", template))
	w.run(8 * day)
	for _, wait := range []time.Duration{week, 2 * week, 4 * week} {
		require.Less(t, w.has().MemoryRequest, 2.0*gi)
		for _, p := range w.pods {
			w.fail(p)
			w.now += time.Minute
		}
		w.run(wait - time.Hour)
		got := w.answer()
		assert.Equal(t, 8.0*gi, got.Memory.Lower)
		assert.True(t, got.Memory.Setback)
		assert.False(t, got.CPU.Setback, "CPU was not cut")
		w.run(2 * time.Hour)
	}
}

func TestAFailureWithoutACutChangesNothing(t *testing.T) {
	w := apply(t, resources{CPURequest: 1, MemoryRequest: 8 * gi}, constant(0.1, gi))
	w.fail(w.pods[0])
	assert.Empty(t, w.Series())
	w.run(day)
	before := replicatest.Answers(w.Recommender)
	w.fail(w.pods[0])
	assert.Equal(t, before, replicatest.Answers(w.Recommender))
}

func TestAFailingReleaseLowersNothingAndIsNotTimeSeen(t *testing.T) {
	w := apply(t, resources{CPURequest: 2, MemoryRequest: 6 * gi}, constant(1.5, 4*gi))
	w.run(18 * day)
	before := w.answer()
	w.release("broken", resources{})
	w.need, w.edit = constant(0.05, 70*mi), func(_ *appliedPod, s *recommender.Sample) { s.Failing, s.Uptime = true, time.Minute }
	w.run(3 * week)
	w.release("fixed", resources{})
	got := w.answer()
	assert.Equal(t, before.CPU.Target, got.CPU.Target)
	assert.Equal(t, before.Memory.Target, got.Memory.Target)
	assert.Equal(t, before.Memory.StartupPeak, got.Memory.StartupPeak)
	assert.Equal(t, before.Memory.History, got.Memory.History)
}

func TestAFailingPodCanStillShowAHigherNeed(t *testing.T) {
	w := apply(t, resources{MemoryRequest: 2 * gi}, constant(1, gi))
	w.run(day)
	w.need, w.edit = constant(1, 3*gi), func(_ *appliedPod, s *recommender.Sample) { s.Failing = true }
	w.run(time.Hour)
	assertSized(t, 3*gi, w.answer().Memory)
}
