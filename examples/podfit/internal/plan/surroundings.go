package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

// surroundings is what would constrain a pod if it were created anew.
type surroundings struct {
	nodes       map[string]*node
	limitRanges map[string][]corev1.LimitRange
	quotas      map[string][]corev1.ResourceQuota
}

type node struct {
	class       string
	allocatable corev1.ResourceList
	// residents is the DaemonSet and static pods. Others can go elsewhere.
	residents []corev1.Pod
	reserved  corev1.ResourceList
}

func newSurroundings(objects *dump.Objects, pods []corev1.Pod, classifier recommender.Classifier) *surroundings {
	s := &surroundings{nodes: map[string]*node{}, limitRanges: map[string][]corev1.LimitRange{}, quotas: map[string][]corev1.ResourceQuota{}}
	for _, n := range objects.Nodes() {
		s.nodes[n.Name] = &node{class: describe(&n, classifier).Class, allocatable: n.Status.Allocatable}
	}
	for _, pod := range pods {
		owner, n := metav1.GetControllerOfNoCopy(&pod), s.nodes[pod.Spec.NodeName]
		if owner != nil && n != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node") {
			n.residents = append(n.residents, pod)
		}
	}
	for _, n := range s.nodes {
		n.reserved = fit.Reserved(n.residents, nil)
	}
	for _, limitRange := range objects.LimitRanges() {
		s.limitRanges[limitRange.Namespace] = append(s.limitRanges[limitRange.Namespace], limitRange)
	}
	for _, quota := range objects.Quotas() {
		s.quotas[quota.Namespace] = append(s.quotas[quota.Namespace], quota)
	}
	return s
}

// Nodes returns a look-up of the dump's nodes, for a source of history that lacks their labels.
func Nodes(objects *dump.Objects, classifier recommender.Classifier) func(name string) (recommender.Node, bool) {
	nodes := map[string]recommender.Node{}
	for _, n := range objects.Nodes() {
		nodes[n.Name] = describe(&n, classifier)
	}
	return func(name string) (recommender.Node, bool) {
		n, found := nodes[name]
		return n, found
	}
}

func describe(n *corev1.Node, classifier recommender.Classifier) recommender.Node {
	size := n.Status.Capacity
	return classifier.Node(n.Name, func(key string) string { return n.Labels[key] }, size.Cpu().AsApproximateFloat64(), size.Memory().AsApproximateFloat64())
}

func (s *surroundings) options(pod *resolved) fit.Options {
	options := fit.Options{LimitRanges: s.limitRanges[pod.Namespace], Reserved: s.reserved(pod)}
	for _, quota := range s.quotas[pod.Namespace] {
		options.Quotas = append(options.Quotas, without(&quota, pod.Pod))
	}
	return options
}

// reserved is, for a pod without a node, the least on any of its largest nodes.
func (s *surroundings) reserved(pod *resolved) corev1.ResourceList {
	if n := s.nodes[pod.target.Node().Name]; n != nil {
		return fit.Reserved(n.residents, pod.Pod)
	}
	least := corev1.ResourceList{}
	for resource, most := range pod.target.Allocatable {
		for _, n := range s.nodes {
			if !most.Equal(n.allocatable[resource]) || !slices.ContainsFunc(pod.target.Nodes, func(possible recommender.Node) bool { return possible.Class == n.class }) {
				continue
			}
			if known, found := least[resource]; !found || known.Cmp(n.reserved[resource]) > 0 {
				least[resource] = n.reserved[resource]
			}
		}
	}
	return least
}

// without returns the quota less what it counts for the pod, which its successor takes over.
func without(quota *corev1.ResourceQuota, pod *corev1.Pod) corev1.ResourceQuota {
	atLimits := pod.DeepCopy()
	atLimits.Status = corev1.PodStatus{Phase: pod.Status.Phase}
	for container := range podspec.Containers(&atLimits.Spec) {
		container.Resources.Requests = container.Resources.Limits
	}
	if own := atLimits.Spec.Resources; own != nil {
		own.Requests = own.Limits
	}
	requests, limits := fit.Reserved([]corev1.Pod{*pod}, nil), fit.Reserved([]corev1.Pod{*atLimits}, nil)
	quota = quota.DeepCopy()
	for prefix, own := range map[corev1.ResourceName]corev1.ResourceList{"": requests, "requests.": requests, "limits.": limits} {
		for resource, amount := range own {
			// A quota that counts less than the pod takes has not counted it.
			if used, counted := quota.Status.Used[prefix+resource]; counted && used.Cmp(amount) >= 0 {
				used.Sub(amount)
				quota.Status.Used[prefix+resource] = used
			}
		}
	}
	return *quota
}
