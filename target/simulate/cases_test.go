package simulate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Each test here runs a built-in scenario in the default mode, and holds podfit to a rule of docs/loop.md.

func TestAnExitWith137FarUnderTheLimitIsNone(t *testing.T) {
	p := playBuiltIn(t, "exit-137-small")
	assert.Equal(t, 5, p.Crashes)
	assert.Equal(t, 1.0*gi, p.Memory.HighestLimit)
	assert.LessOrEqual(t, p.steps.most().MemoryRequest, 512.0*mi)
}

func TestAPodGetsTheRoomThatItsNodeHas(t *testing.T) {
	assert.InDelta(t, 1.5, playBuiltIn(t, "some-room").steps.last().Size.CPURequest, 0.01)
}
