package prometheus

import (
	"context"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/recommender"
)

// cluster is what kube-state-metrics says about the pods of one part.
type cluster struct {
	owners                           owners
	nodes                            *nodes
	requests, limits, starts, images facts
	// containers lets equal keys be compared, and kept, as one pointer.
	containers map[recommender.Container]*recommender.Container
}

func (r *reader) cluster(ctx context.Context, pods set[object], used usage) (*cluster, error) {
	owners, err := r.owners(ctx, pods)
	if err != nil {
		return nil, err
	}
	nodes, err := r.nodes(ctx, pods, used)
	if err != nil {
		return nil, err
	}
	return &cluster{owners: owners, nodes: nodes, containers: map[recommender.Container]*recommender.Container{}}, nil
}

func (u usage) pods() set[object] {
	pods := set[object]{}
	for about := range u {
		pods.add(about.object)
	}
	return pods
}

// container returns a container's key during a span, or nil if its workload
// is unknown. usage is the labels of one of its series, or nil.
func (c *cluster) container(about topic, usage model.Metric, life span) *recommender.Container {
	workload, known := c.owners.workload(about.object, life)
	if !known {
		return nil
	}
	key := recommender.Container{Workload: workload, Name: about.container, Pod: about.name, Node: c.nodes.of(about.object, usage, life)}
	if c.containers[key] == nil {
		c.containers[key] = &key
	}
	return c.containers[key]
}

// placer returns a function that gives a series' key at a time. One run of a
// container stays where it is, but a series without an id may outlive its pod
// and go on with the next of that name, and a pod may take on another role.
func (c *cluster) placer(about topic) func(*series, model.Time) *recommender.Container {
	pod := topic{object: about.object}
	recreated := len(c.owners.pods[pod]) > 1 || len(c.nodes.pods[pod]) > 1
	relabelled := len(c.owners.labels[pod]) > 1
	var last *series
	var where *recommender.Container
	return func(s *series, t model.Time) *recommender.Container {
		if relabelled || (recreated && s.id() == "") {
			return c.container(about, s.labels, span{t, t})
		}
		if s != last {
			last, where = s, c.container(about, s.labels, s.life())
		}
		return where
	}
}

func (c *cluster) startTimes(about topic) []model.Time {
	var times []model.Time
	for _, point := range c.starts.values(about) {
		if usable(point.Value) {
			times = append(times, unixTime(point.Value))
		}
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// image returns the image in a container's spec during a span, or "".
func (c *cluster) image(about topic, during span) string {
	if info := holding(c.images[about], during); info != nil {
		return info.says[0]
	}
	return ""
}

// resources returns a container's requests or limits.
func (f facts) resources(about topic) (cpu, memory points) {
	return f.values(topic{about.object, about.container, "cpu"}), f.values(topic{about.object, about.container, "memory"})
}
