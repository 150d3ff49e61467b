package promtest

import "strings"

// Chart is a way to install Prometheus, and so a set of target labels.
type Chart string

const (
	// Stack is kube-prometheus-stack. Usage has a node label, and the instance
	// type is not exported.
	Stack Chart = "kube-prometheus-stack"
	// StackWithInstanceTypes is Stack with that label on the allow-list of kube-state-metrics.
	StackWithInstanceTypes Chart = "kube-prometheus-stack with instance types"
	// Plain is the prometheus chart. Usage has the node's labels, and its name as instance.
	Plain Chart = "prometheus"
)

// KubeletLabels returns a cAdvisor series' labels once it is scraped from the node.
func (c Chart) KubeletLabels(node Node, own Labels) Labels {
	if c == Plain {
		return Labels{
			"job": "kubernetes-nodes-cadvisor", "instance": node.Name, "kubernetes_io_hostname": node.Name,
			"kubernetes_io_os": "linux", "node_kubernetes_io_instance_type": node.InstanceType,
		}.With(own)
	}
	return Labels{
		"job": "kubelet", "metrics_path": "/metrics/cadvisor", "node": node.Name, "instance": node.Name + ":10250",
		"namespace": "kube-system", "service": "kubelet", "endpoint": "https-metrics",
	}.With(own)
}

// StateLabels returns a kube-state-metrics series' labels once it is scraped.
// The labels of the exporter's own pod fill in where the series has none.
func (c Chart) StateLabels(own Labels) Labels {
	if c == Plain {
		return Labels{
			"job": "kubernetes-service-endpoints", "instance": "10.244.0.9:8080",
			"namespace": "monitoring", "service": "kube-state-metrics", "node": "monitoring-node",
		}.With(own)
	}
	return Labels{
		"job": "kube-state-metrics", "instance": "10.244.0.9:8080", "endpoint": "http", "namespace": "monitoring",
		"service": "kube-state-metrics", "pod": "kube-state-metrics-0", "container": "kube-state-metrics",
	}.With(own)
}

// FromKubelet reports whether the series is cAdvisor's.
func (s Series) FromKubelet() bool { return !strings.HasPrefix(s.Name, "kube_") }
