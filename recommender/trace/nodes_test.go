package trace_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender/trace"
)

func TestRowsOfSeveralNodesWithoutAPodAreAPodForEachNode(t *testing.T) {
	for name, test := range map[string]struct {
		rows string
		want int
		pods string
	}{
		"three nodes at once":         {"time,workload,node,cpu\n1767600000,w,a,1\n1767600000,w,b,1\n1767600000,w,c,2\n", 2, "a b c"},
		"two classes at once":         {"time,workload,node_class,cpu\n1767600000,w,a,1\n1767600000,w,b,2\n", 1, "a b"},
		"a repeat, and then one node": {"time,workload,node,cpu\n60,w,a,1\n60,w,b,1\n60,w,b,1\n120,w,b,1\n", 1, "a b b "},
		"named pods":                  {"time,workload,pod,node,cpu\n1767600000,w,p,a,1\n1767600000,w,q,b,2\n", 0, "p q"},
		"a pod that moves":            {"time,workload,node,cpu\n1767600000,w,a,1\n1767600060,w,b,2\n", 0, " "},
		"two containers":              {"time,workload,container,node,cpu\n1767600000,w,x,a,1\n1767600000,w,y,b,2\n", 0, " "},
		"a repeated row":              {"time,workload,node,cpu\n1767600000,w,a,1\n1767600000,w,a,1\n", 0, " "},
	} {
		t.Run(name, func(t *testing.T) {
			var got recorder
			stats, err := trace.Read(t.Context(), strings.NewReader(test.rows), &got, trace.Options{})
			require.NoError(t, err)
			assert.Equal(t, test.want, stats.NodeConflicts)
			var pods []string
			for _, e := range got.events {
				pods = append(pods, e.container.Pod)
			}
			assert.Equal(t, test.pods, strings.Join(pods, " "))
		})
	}
}
