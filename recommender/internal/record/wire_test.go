package record

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
)

func TestAStoredPeakMayBeNoMoreThanASampleCanState(t *testing.T) {
	for bytes, want := range map[float32]error{estimate.MaxValue: nil, estimate.RoundedUp(estimate.MaxValue + 1): ErrDamaged} {
		var pod history.Pod
		pod.Peak.Value = bytes
		d := decoder{data: encoder(nil).pod(&pod)}
		d.pod()
		assert.ErrorIs(t, d.err, want)
	}
}

func TestEachKindOfLevelHasAKeyOfItsOwnShape(t *testing.T) {
	const workload = "history/shop/StatefulSet/db/main"
	for suffix, want := range map[string]history.Path{
		"":              {},
		"/db-0":         {Depth: history.PodDepth, Pod: "db-0"},
		"/a%2Fb/m.huge": {Depth: history.ClassDepth, Node: history.Node{ClassLabels: "a/b", Class: "m.huge"}},
		"///n1":         {Depth: history.NodeDepth, Node: history.Node{Name: "n1"}},
	} {
		name, err := ParseKey(workload + suffix)
		require.NoError(t, err)
		assert.Equal(t, want, name.Path)
	}
	for _, suffix := range []string{"/", "//", "/labels//n1", "/a/b/c/d", "/%zz"} {
		_, err := ParseKey(workload + suffix)
		assert.ErrorIs(t, err, ErrDamaged, suffix)
	}
}
