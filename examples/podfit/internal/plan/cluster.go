package plan

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer"
)

// cluster is the dump as the sizer reads it.
type cluster struct {
	*sizer.Snapshot
	// planning is the pod that the sizer is asking for, or nil.
	planning *corev1.Pod
	// residents is the pods that come with their node.
	residents sizer.Snapshot
	nodeKinds nodeKinds
}

func newCluster(objects *dump.Cluster, classifier recommender.Classifier) *cluster {
	c := &cluster{Snapshot: &objects.Snapshot}
	c.nodeKinds = nodeKinds{nodes: objects.Nodes, resolver: target.Resolver{Classifier: classifier}, byLabels: map[string]map[label][]corev1.Node{}}
	for _, pod := range objects.Pods {
		if podspec.ComesWithNode(pod) {
			c.residents.Set(pod)
		}
	}
	return c
}

// List narrows what a pod meets whose successor may go to any node. Its present
// neighbours take no room from it, but for the residents.
func (c *cluster) List(ctx context.Context, scope sizer.Scope, into sizer.ObjectList) error {
	if c.planning == nil || podspec.ComesWithNode(c.planning) {
		return c.Snapshot.List(ctx, scope, into)
	}
	if scope.Node != "" {
		return c.residents.List(ctx, scope, into)
	}
	if nodes, ofNodes := into.(*corev1.NodeList); ofNodes {
		if nodes.Items = c.nodeKinds.seenBy(&c.planning.Spec); nodes.Items != nil {
			return nil
		}
	}
	return c.Snapshot.List(ctx, scope, into)
}

// node returns nil for one that the dump lacks.
func (c *cluster) node(ctx context.Context, name string) *corev1.Node {
	node := new(corev1.Node)
	if c.Get(ctx, "", name, node) != nil {
		return nil
	}
	return node
}

// Nodes returns a look-up of the dump's nodes, for a source of history that lacks their labels.
func Nodes(objects *dump.Cluster, classifier recommender.Classifier) func(name string) (recommender.Node, bool) {
	resolver, nodes := target.Resolver{Classifier: classifier}, map[string]recommender.Node{}
	for _, n := range objects.Nodes {
		nodes[n.Name] = resolver.Describe(n)
	}
	return func(name string) (recommender.Node, bool) {
		n, found := nodes[name]
		return n, found
	}
}
