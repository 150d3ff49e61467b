package trace_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
)

func TestRowsOfSeveralNodesWithoutAPodAreCounted(t *testing.T) {
	for name, test := range map[string]struct {
		rows string
		want int
	}{
		"three nodes at once": {"time,workload,node,cpu\n1767600000,w,a,1\n1767600000,w,b,1\n1767600000,w,c,2\n", 2},
		"two classes at once": {"time,workload,node_class,cpu\n1767600000,w,a,1\n1767600000,w,b,2\n", 1},
		"named pods":          {"time,workload,pod,node,cpu\n1767600000,w,p,a,1\n1767600000,w,q,b,2\n", 0},
		"a pod that moves":    {"time,workload,node,cpu\n1767600000,w,a,1\n1767600060,w,b,2\n", 0},
		"two containers":      {"time,workload,container,node,cpu\n1767600000,w,x,a,1\n1767600000,w,y,b,2\n", 0},
		"a repeated row":      {"time,workload,node,cpu\n1767600000,w,a,1\n1767600000,w,a,1\n", 0},
	} {
		t.Run(name, func(t *testing.T) {
			rec, err := recommender.New(recommender.Config{})
			require.NoError(t, err)
			stats, err := trace.Read(t.Context(), strings.NewReader(test.rows), rec, trace.Options{})
			require.NoError(t, err)
			assert.Equal(t, test.want, stats.NodeConflicts)
		})
	}
}
