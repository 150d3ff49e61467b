package controller

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

const (
	modeAnnotation   = "podfit.io/mode"
	policyAnnotation = "podfit.io/policy"
	// sizedAnnotation is written by the webhook, and says what it did and why.
	sizedAnnotation = "podfit.io/at-creation"
)

type mode string

const (
	modeOff     mode = "off"
	modeReport  mode = "report"
	modeCreate  mode = "create"
	modeInPlace mode = "in-place"
)

var errAnnotation = errors.New("invalid annotation")

// subject is a pod that has opted in, with what it should request.
type subject struct {
	*corev1.Pod
	// owner is the workload's object; nil if its kind is not cached.
	owner  client.Object
	mode   mode
	advice target.Advice
}

// subject returns nil for a pod that has not opted in, and with an error.
func (c *controller) subject(ctx context.Context, pod *corev1.Pod) (*subject, error) {
	if len(c.namespaces) > 0 && !slices.Contains(c.namespaces, pod.Namespace) {
		return nil, nil
	}
	workload, err := c.cluster.Workload(ctx, pod)
	if errors.Is(err, target.ErrNoWorkload) {
		return nil, nil // a bare pod, before it is given its name
	} else if err != nil {
		return nil, err
	}
	s := &subject{Pod: pod}
	if s.owner, err = c.cluster.owner(ctx, workload); err != nil {
		return nil, fmt.Errorf("%s: %w", workload, err)
	}
	s.mode = mode(s.annotation(modeAnnotation))
	if c.handedOver(ctx, pod) {
		s.mode = modeReport
	}
	switch s.mode {
	case "", modeOff:
		return nil, nil
	case modeReport, modeCreate, modeInPlace:
	default:
		return nil, fmt.Errorf("%w: %s is %q, want report, create, in-place or off", errAnnotation, modeAnnotation, s.mode)
	}
	resolved, err := c.cluster.Resolve(ctx, pod)
	if err != nil {
		return nil, err
	}
	policy := c.defaultPolicy()
	if err = readPolicy(s.annotation(policyAnnotation), &policy); err == nil {
		s.advice, err = c.workloads.advise(&resolved, pod, &policy)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", errAnnotation, policyAnnotation, err)
	}
	return s, nil
}

// annotation prefers the workload's to the pod's, because it can change without a rollout.
func (s *subject) annotation(key string) string {
	if s.owner != nil && s.owner.GetAnnotations()[key] != "" {
		return s.owner.GetAnnotations()[key]
	}
	return s.Annotations[key]
}

const maxPolicySize = 16 << 10

// hugeExponent finds a quantity such as 1e-999999999, which Kubernetes' parser never finishes.
var hugeExponent = regexp.MustCompile(`(?i)"(min|max|podMin\w+)":"[^"]*e[-+]?\d{3}`)

// readPolicy sets the fields that the YAML or JSON names, and leaves the others.
func readPolicy(text string, into *recommender.Policy) error {
	if text == "" {
		return nil
	}
	if len(text) > maxPolicySize {
		return fmt.Errorf("it is over %d bytes", maxPolicySize)
	}
	asJSON, err := yaml.YAMLToJSONStrict([]byte(text))
	if err != nil {
		return err
	}
	if hugeExponent.Match(asJSON) {
		return errors.New("a quantity's exponent is too large")
	}
	return yaml.UnmarshalStrict(asJSON, into)
}
