package vpastatus_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/vpastatus"
	"github.com/podfit/podfit/recommender"
)

const mi = 1 << 20

func ready(target float64) recommender.Estimate {
	return recommender.Estimate{Status: recommender.StatusReady, Lower: 0.95 * target, Target: target, Upper: 1.2 * target}
}

func TestATargetMovesOnlyWhereThatIsWorthAnEviction(t *testing.T) {
	cpu, memory := vpastatus.CPU(), vpastatus.Memory()
	early, raiseOnly := ready(1), ready(1)
	early.Status, raiseOnly.RaiseOnly = recommender.StatusInsufficient, true
	for name, c := range map[string]struct {
		resource        vpastatus.Resource
		estimate        recommender.Estimate
		published, want float64
	}{
		"the first is the estimate":           {cpu, ready(0.07), 0, 0.07},
		"memory gets room, in whole Mi":       {memory, ready(100.2 * mi), 0, 133 * mi},
		"what is not ready has none":          {cpu, early, 1, 0},
		"CPU may be a little short":           {cpu, ready(1), 0.85, 0.85},
		"memory may not, and rises by a step": {memory, ready(1000 * mi), 900 * mi, 1067 * mi},
		"a large rise is followed at once":    {cpu, ready(4), 1, 4},
		"some excess stays":                   {memory, ready(1000 * mi), 1300 * mi, 1300 * mi},
		"so does a small amount of it":        {cpu, ready(0.002), 0.02, 0.02},
		"a large excess goes":                 {cpu, ready(1), 1.4, 1},
		"but not on too little evidence":      {cpu, raiseOnly, 1.4, 1.4},
	} {
		assert.InDelta(t, c.want, c.resource.Target(&c.estimate, c.published), 1e-9, name)
	}
}

func TestARaiseOfMemoryMakesPodsDueAtOnce(t *testing.T) {
	memory := vpastatus.Memory()
	for _, published := range []float64{4 * mi, 900 * mi, 90_000 * mi} {
		estimate := ready(1.06 * published)
		lower, _ := memory.Bounds(memory.Target(&estimate, published))
		assert.Greater(t, lower, published)
	}
}
