package target_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

func TestAdviceReadsAsTargetsWithTheirBasis(t *testing.T) {
	advice := target.Advice{Containers: []target.ContainerAdvice{{Name: "app"}, {Name: "new"}}}
	advice.Containers[0].Recommendation = recommender.Recommendation{
		CPU:    recommender.Estimate{Status: recommender.StatusReady, Target: 0.07, Basis: recommender.BasisClass, Driver: recommender.DriverUsage},
		Memory: recommender.Estimate{Status: recommender.StatusReady, Target: 300 * mi, Basis: recommender.BasisNode, Driver: recommender.DriverOOM},
	}
	advice.Containers[1].CPU = recommender.Estimate{Status: recommender.StatusInsufficient, Target: 1}
	assert.Equal(t, "app: cpu 70m (class, usage), memory 300Mi (node, oom); new: cpu (insufficient-data), memory (no-data)", advice.String())
}
