package controller

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/internal/quantity"
	"github.com/podfit/podfit/recommender"
)

const vpaKind = "VerticalPodAutoscaler"

var vpaVersion = schema.GroupVersion{Group: "autoscaling.k8s.io", Version: "v1"}

const (
	conditionProvided    = "RecommendationProvided"
	conditionNoPods      = "NoPodsMatched"
	conditionUnsupported = "ConfigUnsupported"
	conditionFetching    = "FetchingHistory"
)

// vpa is the part of a VerticalPodAutoscaler that a recommender reads.
type vpa struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		TargetRef      metav1.TypeMeta `json:"targetRef"`
		ResourcePolicy struct {
			ContainerPolicies []vpaPolicy `json:"containerPolicies"`
		} `json:"resourcePolicy"`
	} `json:"spec"`
	Status vpaStatus `json:"status"`

	target recommender.Workload
}

type vpaPolicy struct {
	ContainerName string     `json:"containerName"`
	Mode          string     `json:"mode"`
	MinAllowed    vpaAmounts `json:"minAllowed"`
	MaxAllowed    vpaAmounts `json:"maxAllowed"`
	// ControlledResources is nil for both, and empty for none.
	ControlledResources []corev1.ResourceName `json:"controlledResources"`
	ControlledValues    string                `json:"controlledValues"`
}

// vpaAmounts holds what users wrote, in cores and bytes.
type vpaAmounts map[corev1.ResourceName]vpaAmount

type vpaAmount float64

// UnmarshalJSON reads as zero a quantity that Kubernetes' parser would take hours over.
func (a *vpaAmount) UnmarshalJSON(text []byte) error {
	const most = 1 << 50 // more than any node has, and a thousand times it still fits a quantity
	*a = vpaAmount(min(most, quantity.Value(strings.Trim(string(text), `"`))))
	return nil
}

type vpaStatus struct {
	Recommendation struct {
		Containers []vpaRecommendation `json:"containerRecommendations,omitempty"`
	} `json:"recommendation,omitzero"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
}

type vpaRecommendation struct {
	ContainerName  string              `json:"containerName"`
	Target         corev1.ResourceList `json:"target"`
	LowerBound     corev1.ResourceList `json:"lowerBound"`
	UpperBound     corev1.ResourceList `json:"upperBound"`
	UncappedTarget corev1.ResourceList `json:"uncappedTarget"`
}

func newVPAList(kind string) *unstructured.UnstructuredList {
	list := new(unstructured.UnstructuredList)
	list.SetGroupVersionKind(vpaVersion.WithKind(kind + "List"))
	return list
}

func readVPA(object *unstructured.Unstructured) (*vpa, error) {
	text, err := object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	v := &vpa{target: targetOf(object)}
	return v, json.Unmarshal(text, v)
}

// recommenderOf returns "" for an object that names several, which VPA refuses.
func recommenderOf(object *unstructured.Unstructured) string {
	named, _, _ := unstructured.NestedSlice(object.Object, "spec", "recommenders")
	if len(named) == 0 {
		return "default"
	}
	if fields, ok := named[0].(map[string]any); ok && len(named) == 1 {
		return fmt.Sprint(fields["name"])
	}
	return ""
}

func targetOf(object *unstructured.Unstructured) recommender.Workload {
	ref, _, _ := unstructured.NestedStringMap(object.Object, "spec", "targetRef")
	return podkey.VPATarget(object.GetNamespace(), ref["apiVersion"], ref["kind"], ref["name"])
}

// policy returns a container's own, or else the one for all. VPA does not merge the two.
func (v *vpa) policy(container string) vpaPolicy {
	policies := v.Spec.ResourcePolicy.ContainerPolicies
	for _, name := range []string{container, "*"} {
		if i := slices.IndexFunc(policies, func(p vpaPolicy) bool { return p.ContainerName == name }); i >= 0 {
			return policies[i]
		}
	}
	return vpaPolicy{}
}

// checkPolicies refuses the likes of a maxAllowed of 512m for memory, with which no pod could start.
func (v *vpa) checkPolicies() error {
	for _, p := range v.Spec.ResourcePolicy.ContainerPolicies {
		if most := p.MaxAllowed[corev1.ResourceMemory]; most > 0 && most < 1<<20 {
			return fmt.Errorf("%w: the maxAllowed of %q is %v bytes of memory; is its unit Mi?", errUnsupported, p.ContainerName, most)
		}
	}
	return nil
}

func (p *vpaPolicy) controls(name corev1.ResourceName) bool {
	return p.Mode != "Off" && (p.ControlledResources == nil || slices.Contains(p.ControlledResources, name))
}

// clamp lets the maximum win over the minimum, as VPA does. Zero means no bound.
func (p *vpaPolicy) clamp(name corev1.ResourceName, amount float64) float64 {
	amount = max(amount, float64(p.MinAllowed[name]))
	return min(amount, cmp.Or(max(0, float64(p.MaxAllowed[name])), amount))
}

// nextStatus keeps only the conditions that this recommender answers for.
func (v *vpa) nextStatus() vpaStatus {
	conditions := slices.DeleteFunc(slices.Clone(v.Status.Conditions), func(c metav1.Condition) bool {
		return !slices.Contains([]string{conditionProvided, conditionNoPods, conditionUnsupported, conditionFetching}, c.Type)
	})
	return vpaStatus{Conditions: conditions, ObservedGeneration: v.Generation}
}

// report shows a fault for as long as it has a message.
func (s *vpaStatus) report(condition, message string) {
	if message == "" {
		meta.RemoveStatusCondition(&s.Conditions, condition)
		return
	}
	meta.SetStatusCondition(&s.Conditions, metav1.Condition{Type: condition, Status: metav1.ConditionTrue, Reason: condition, Message: message})
}

func (s *vpaStatus) recommend(containers []vpaRecommendation) {
	s.Recommendation.Containers = containers
	provided := metav1.Condition{Type: conditionProvided, Status: metav1.ConditionTrue, Reason: conditionProvided}
	if len(containers) == 0 {
		provided.Status, provided.Reason = metav1.ConditionFalse, "NotReady"
		provided.Message = "no controlled container has enough history"
	}
	meta.SetStatusCondition(&s.Conditions, provided)
}
