package promtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Cluster describes a synthetic cluster's history.
type Cluster struct {
	// Chart is Stack if empty.
	Chart    Chart
	From, To time.Time
	// Scrape is the interval of cAdvisor, by default a minute, and StateScrape
	// that of kube-state-metrics, by default the same.
	Scrape, StateScrape time.Duration
	Nodes               []Node
	Pods                []Pod
	Autoscalers         []Autoscaler
}

// Autoscaler is an HPA with one metric, which exists throughout.
type Autoscaler struct {
	// Scales is "Kind/name", and Type that of the target, such as "utilization".
	Namespace, Name, Scales, Metric, Type string
	Target, Replicas, Min, Max            float64
}

// Node is a node that exists throughout.
type Node struct {
	Name, InstanceType string
	Cores, Memory      float64
}

// Pod is a pod whose containers run from its start to its end.
type Pod struct {
	Namespace, Name, Node string
	// Owners is the pod's controller and then that one's, each as "Kind/name".
	Owners []string
	// Labels is those that kube-state-metrics exports, under its names for them.
	Labels Labels
	// From and To are the cluster's if zero.
	From, To   time.Time
	Containers []Container
}

// Container has a series for each field that is set. Values are cores and bytes.
type Container struct {
	Name                      string
	CPU, Memory               Values
	CPURequest, MemoryRequest Values
	CPULimit, MemoryLimit     Values
	Image                     string
	RSS, ActiveFiles          Values
	// Init adds the series that shows it to be an init container.
	Init bool
	// Throttled is the share of CFS periods, of which there are ten a second.
	Throttled Values
}

// Series returns what Prometheus would have scraped.
func (c Cluster) Series() []Series {
	c.Scrape = cmp.Or(c.Scrape, time.Minute)
	c.StateScrape = cmp.Or(c.StateScrape, c.Scrape)
	s := scraper{Cluster: c, listed: map[string]int{}}
	for _, node := range c.Nodes {
		s.node(node)
	}
	for _, a := range c.Autoscalers {
		s.autoscaler(a)
	}
	for _, pod := range c.Pods {
		s.From, s.To = cmp.Or(pod.From, c.From), cmp.Or(pod.To, c.To)
		s.pod(pod)
	}
	return s.series
}

// scraper collects series. Its From and To are those of the object at hand.
type scraper struct {
	Cluster
	series []Series
	// listed holds the index of each ReplicaSet's and Job's series, which pods share.
	listed map[string]int
}

func (s *scraper) state(name string, own Labels, values Values) {
	if values != nil {
		s.series = append(s.series, Series{Name: name, Labels: s.Chart.StateLabels(own), From: s.From, To: s.To, Every: s.StateScrape, Values: values})
	}
}

func (s *scraper) usage(name string, labels Labels, values Values) {
	if values != nil {
		s.series = append(s.series, Series{
			Name: name, Labels: labels, From: s.From, To: s.To, Every: s.Scrape, Values: values, Counter: strings.HasSuffix(name, "_total"),
		})
	}
}

func (s *scraper) resources(name string, own Labels, cpu, memory Values) {
	s.state(name, own.With(Labels{"resource": "cpu", "unit": "core"}), cpu)
	s.state(name, own.With(Labels{"resource": "memory", "unit": "byte"}), memory)
}

func (s *scraper) node(node Node) {
	own := Labels{"node": node.Name}
	s.resources("kube_node_status_capacity", own, Constant(node.Cores), Constant(node.Memory))
	s.resources("kube_node_status_allocatable", own, Constant(node.Cores-0.5), Constant(node.Memory*0.75))
	if s.Chart == StackWithInstanceTypes {
		s.state("kube_node_labels", own.With(Labels{"label_node_kubernetes_io_instance_type": node.InstanceType}), Constant(1))
	}
}

func (s *scraper) autoscaler(a Autoscaler) {
	const prefix = "kube_horizontalpodautoscaler_"
	own := Labels{"namespace": a.Namespace, "horizontalpodautoscaler": a.Name}
	kind, name, _ := strings.Cut(a.Scales, "/")
	s.state(prefix+"info", own.With(Labels{"scaletargetref_kind": kind, "scaletargetref_name": name}), Constant(1))
	s.state(prefix+"spec_target_metric", own.With(Labels{"metric_name": a.Metric, "metric_target_type": a.Type}), Constant(a.Target))
	s.state(prefix+"status_current_replicas", own, Constant(a.Replicas))
	s.state(prefix+"spec_min_replicas", own, Constant(a.Min))
	s.state(prefix+"spec_max_replicas", own, Constant(a.Max))
}

func (s *scraper) pod(pod Pod) {
	uid := fmt.Sprintf("%s-%d", pod.Name, s.From.Unix())
	own := Labels{"namespace": pod.Namespace, "pod": pod.Name, "uid": uid}
	s.state("kube_pod_info", own.With(Labels{"node": pod.Node}), Constant(1))
	s.state("kube_pod_owner", own.With(ownerLabels(pod.Owners)), Constant(1))
	if pod.Labels != nil {
		s.state("kube_pod_labels", own.With(pod.Labels), Constant(1))
	}
	for i, owner := range pod.Owners {
		s.owner(pod.Namespace, owner, pod.Owners[i+1:])
	}
	node := Node{Name: pod.Node}
	if i := slices.IndexFunc(s.Nodes, func(n Node) bool { return n.Name == pod.Node }); i >= 0 {
		node = s.Nodes[i]
	}
	for _, c := range pod.Containers {
		labels := s.Chart.KubeletLabels(node, Labels{"namespace": pod.Namespace, "pod": pod.Name, "container": c.Name, "id": "/kubepods/" + uid + "/" + c.Name})
		s.usage("container_cpu_usage_seconds_total", labels.With(Labels{"cpu": "total"}), c.CPU)
		s.usage("container_memory_working_set_bytes", labels, c.Memory)
		s.usage("container_memory_rss", labels, c.RSS)
		s.usage("container_memory_total_active_file_bytes", labels, c.ActiveFiles)
		if c.Throttled != nil {
			s.usage("container_cpu_cfs_periods_total", labels, Constant(10))
			s.usage("container_cpu_cfs_throttled_periods_total", labels, func(t time.Time) float64 { return 10 * c.Throttled(t) })
		}

		container := own.With(Labels{"container": c.Name})
		s.state("kube_pod_container_state_started", container, Constant(float64(s.From.Unix())))
		s.state("kube_pod_container_status_restarts_total", container, Constant(0))
		if c.Init {
			s.state("kube_pod_init_container_info", container, Constant(1))
		}
		if c.Image != "" {
			s.state("kube_pod_container_info", container.With(Labels{"image_spec": c.Image, "image": "docker.io/" + c.Image}), Constant(1))
		}
		container["node"] = pod.Node
		s.resources("kube_pod_container_resource_requests", container, c.CPURequest, c.MemoryRequest)
		s.resources("kube_pod_container_resource_limits", container, c.CPULimit, c.MemoryLimit)
	}
}

func (s *scraper) owner(namespace, owner string, above []string) {
	kind, name, _ := strings.Cut(owner, "/")
	label, listed := map[string]string{"ReplicaSet": "replicaset", "Job": "job_name", "ReplicationController": "replicationcontroller"}[kind]
	if !listed {
		return
	}
	if i, found := s.listed[namespace+"/"+owner]; found {
		shared := &s.series[i]
		shared.From = slices.MinFunc([]time.Time{shared.From, s.From}, time.Time.Compare)
		shared.To = slices.MaxFunc([]time.Time{shared.To, s.To}, time.Time.Compare)
		return
	}
	s.listed[namespace+"/"+owner] = len(s.series)
	s.state("kube_"+strings.ToLower(kind)+"_owner", ownerLabels(above).With(Labels{"namespace": namespace, label: name}), Constant(1))
}

func ownerLabels(owners []string) Labels {
	if len(owners) == 0 {
		return nil
	}
	kind, name, _ := strings.Cut(owners[0], "/")
	return Labels{"owner_kind": kind, "owner_name": name, "owner_is_controller": "true"}
}
