package podstate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

func read(text string) podstate.State {
	pod := new(corev1.Pod)
	pod.Annotations = map[string]string{podstate.Annotation: text}
	return podstate.Read(pod)
}

func TestAStateOfFormat2OpensWhole(t *testing.T) {
	const at = "2026-03-02T10:00:00Z"
	const text = "resizedAt=" + at + " restarting=true restored=true byHandAt=" + at + " setbacks=2 noCPURiseUntil=" + at + " noMemoryFallUntil=" + at +
		" unlabelled=true app.template=0/2,1024Mi/1288490188800m app.zeroCPURequest=true app.given=200m/2,400Mi/0 app.previous=1/2,0/0 app.cpuChangedAt=" + at +
		" app.steady=100m/2,400Mi/0 app.unproven=true proxy.template=0/0,0/0"
	state := read(text)
	assert.Equal(t, text, state.String())
	assert.Equal(t, podspec.Pair{Request: 1024 * podspec.Mebibyte, Limit: 1288490188800}, state.Find("app").Template[podspec.Memory])
}

func TestARefusalOfFormat2StillHoldsItsResizeBack(t *testing.T) {
	state, until := read("revertRefusedAt=2026-03-02T10:00:00Z boostEndRefusedAt=2026-03-02T10:00:00Z"), time.Date(2026, 3, 2, 10, 30, 0, 0, time.UTC)
	assert.Equal(t, until, state.BlockedUntil[podspec.Memory][podstate.Rise])
	assert.Equal(t, until, state.BlockedUntil[podspec.CPU][podstate.Fall])
}

func TestAResizeThatIsNotGrantedBlocksItsFallsBeforeItsRises(t *testing.T) {
	from, now := []podspec.Size{{{Request: 1000}, {Request: 1000}}}, time.Unix(0, 0)
	var state podstate.State
	state.NotGranted(from, []podspec.Size{{{Request: 500}, {Request: 2000}}}, now, time.Hour)
	assert.Equal(t, now.Add(time.Hour), state.BlockedUntil[podspec.CPU][podstate.Fall])
	assert.Zero(t, state.BlockedUntil[podspec.Memory][podstate.Rise])
	state.NotGranted(from, []podspec.Size{{{Request: 1000}, {Request: 2000}}}, now, time.Hour)
	assert.Equal(t, now.Add(2*time.Hour), state.BlockedUntil[podspec.Memory][podstate.Rise])
}
