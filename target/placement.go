package target

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
)

// maxNamedClasses bounds the product of the values that an affinity lists for
// several class labels. Past it, only the nodes that exist count.
const maxNamedClasses = 1024

// placement is what a pod demands of its node.
type placement struct {
	labels      map[string]string
	terms       []corev1.NodeSelectorTerm // any one must hold
	tolerations []corev1.Toleration
	extended    corev1.ResourceList // read only where nodes are listed
}

func (r *Resolver) placement(pod *corev1.Pod) placement {
	place := placement{labels: pod.Spec.NodeSelector, tolerations: pod.Spec.Tolerations}
	if r.NodeLabels != nil {
		place.labels = map[string]string{}
		maps.Copy(place.labels, r.NodeLabels(pod))
		maps.Copy(place.labels, pod.Spec.NodeSelector)
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
			place.terms = required.NodeSelectorTerms
		}
	}
	return place
}

// onlyNode returns the node that every term names, as a DaemonSet pod's does.
func (p *placement) onlyNode() string {
	return p.onlyValue(func(term *corev1.NodeSelectorTerm) []string {
		return listedValues(term.MatchFields, metav1.ObjectNameField)
	})
}

// os returns the operating system that the pod selects, or "".
func (p *placement) os() string {
	return cmp.Or(p.labels[corev1.LabelOSStable], p.onlyValue(func(term *corev1.NodeSelectorTerm) []string {
		return listedValues(term.MatchExpressions, corev1.LabelOSStable)
	}))
}

// onlyValue returns the one value that every term lists, or "".
func (p *placement) onlyValue(listed func(*corev1.NodeSelectorTerm) []string) string {
	var only string
	for i := range p.terms {
		values := listed(&p.terms[i])
		if len(values) != 1 || only != "" && only != values[0] {
			return ""
		}
		only = values[0]
	}
	return only
}

func (p *placement) selects(node *corev1.Node) bool {
	for key, want := range p.labels {
		if value, has := node.Labels[key]; !has || value != want {
			return false
		}
	}
	return len(p.terms) == 0 || slices.ContainsFunc(p.terms, func(term corev1.NodeSelectorTerm) bool {
		return termSelects(&term, node)
	})
}

func termSelects(term *corev1.NodeSelectorTerm, node *corev1.Node) bool {
	for _, need := range term.MatchExpressions {
		if value, has := node.Labels[need.Key]; !holds(&need, value, has) {
			return false
		}
	}
	for _, need := range term.MatchFields {
		if !holds(&need, node.Name, need.Key == metav1.ObjectNameField) {
			return false
		}
	}
	return len(term.MatchExpressions)+len(term.MatchFields) > 0
}

func holds(need *corev1.NodeSelectorRequirement, value string, has bool) bool {
	switch need.Operator {
	case corev1.NodeSelectorOpIn:
		return has && slices.Contains(need.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !has || !slices.Contains(need.Values, value)
	case corev1.NodeSelectorOpExists:
		return has
	case corev1.NodeSelectorOpDoesNotExist:
		return !has
	case corev1.NodeSelectorOpGt:
		return len(need.Values) == 1 && isLess(need.Values[0], value)
	case corev1.NodeSelectorOpLt:
		return len(need.Values) == 1 && isLess(value, need.Values[0])
	}
	return false
}

func isLess(a, b string) bool {
	x, errX := strconv.ParseInt(a, 10, 64)
	y, errY := strconv.ParseInt(b, 10, 64)
	return errX == nil && errY == nil && x < y
}

// tolerates ignores the taints that stand for a passing state, such as not-ready.
func (p *placement) tolerates(node *corev1.Node) bool {
	for _, taint := range node.Spec.Taints {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule || strings.HasPrefix(taint.Key, "node.kubernetes.io/") {
			continue
		}
		// The ExtendedResourceToleration admission plugin adds this one.
		if _, requested := p.extended[corev1.ResourceName(taint.Key)]; requested && taint.Effect == corev1.TaintEffectNoSchedule {
			continue
		}
		if !slices.ContainsFunc(p.tolerations, func(t corev1.Toleration) bool { return toleratesTaint(&t, &taint) }) {
			return false
		}
	}
	return true
}

// toleratesTaint is Toleration.ToleratesTaint, whose signature and operators differ
// between the releases of k8s.io/api that this package builds with.
func toleratesTaint(t *corev1.Toleration, taint *corev1.Taint) bool {
	if t.Effect != "" && t.Effect != taint.Effect || t.Key != "" && t.Key != taint.Key {
		return false
	}
	switch t.Operator {
	case "", corev1.TolerationOpEqual:
		return t.Value == taint.Value
	case corev1.TolerationOpExists:
		return true
	case "Gt":
		return isCanonical(t.Value) && isCanonical(taint.Value) && isLess(t.Value, taint.Value)
	case "Lt":
		return isCanonical(t.Value) && isCanonical(taint.Value) && isLess(taint.Value, t.Value)
	}
	return false
}

// isCanonical reports whether text is an integer without a plus sign or leading zeros.
func isCanonical(text string) bool {
	number, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(number, 10) == text
}

// namedClasses returns the classes that the pod spells out, whether or not
// such a node exists.
func (p *placement) namedClasses(classifier recommender.Classifier) []recommender.Node {
	terms := p.terms
	if len(terms) == 0 {
		terms = make([]corev1.NodeSelectorTerm, 1)
	}
	var classes []recommender.Node
	for _, term := range terms {
		for _, labels := range p.classLabelSets(term.MatchExpressions, classifier) {
			if node := classifier.Node("", func(key string) string { return cmp.Or(labels[key], p.labels[key]) }, 0, 0); node.Class != "" {
				classes = keepLargest(classes, node)
			}
		}
	}
	return classes
}

// classLabelSets returns every combination of class labels that one term allows.
func (p *placement) classLabelSets(needs []corev1.NodeSelectorRequirement, classifier recommender.Classifier) []map[string]string {
	sets := []map[string]string{nil}
	for _, key := range classifier.Keys() {
		values := listedValues(needs, key)
		if value, has := p.labels[key]; has {
			values = []string{value}
		}
		if len(values) == 0 && len(classifier.Labels) == 0 {
			continue // either of the default labels is enough
		}
		if len(sets)*len(values) > maxNamedClasses {
			return nil
		}
		var longer []map[string]string
		for _, value := range values {
			if slices.ContainsFunc(needs, func(need corev1.NodeSelectorRequirement) bool {
				return need.Key == key && !holds(&need, value, true)
			}) {
				continue
			}
			for _, set := range sets {
				labels := map[string]string{key: value}
				maps.Copy(labels, set)
				longer = append(longer, labels)
			}
		}
		sets = longer
	}
	return sets
}

func listedValues(needs []corev1.NodeSelectorRequirement, key string) []string {
	for _, need := range needs {
		if need.Key == key && need.Operator == corev1.NodeSelectorOpIn {
			return need.Values
		}
	}
	return nil
}
