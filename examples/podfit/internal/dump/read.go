package dump

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/document"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/textfile"
	"github.com/podfit/podfit/internal/trim"
)

const (
	// maxKept is the most bytes that the trimmed objects may take.
	maxKept = 256 << 20
	// entrySize is about what an object's key and its place in the map take.
	entrySize = 256
	// maxValues bounds what one object takes once decoded, where "{}," may be a container of 400 bytes.
	maxValues = 100_000
	// maxContainers is far above any pod that a node could run.
	maxContainers = 1000
)

// Read adds the objects of one dump: Lists, typed lists or single objects, in
// any number of documents. After an error, some of them may have been added.
func (o *Objects) Read(r io.Reader) error {
	text, err := textfile.NewReader(r)
	if err != nil {
		return err
	}
	if o.encoded == nil {
		o.encoded, o.outdated = map[key][]byte{}, map[[2]string]int{}
	}
	return document.Objects(text, func(from document.Object) error {
		if err := o.add(&from); err != nil {
			return fmt.Errorf("%s: %w", strings.TrimSpace(fmt.Sprintf("%.100s %.253s", from.Kind, from.Metadata.Name)), err)
		}
		return nil
	})
}

func (o *Objects) add(from *document.Object) error {
	i := slices.IndexFunc(kinds, func(k kind) bool {
		return strings.EqualFold(k.name, strings.TrimSuffix(strings.TrimSpace(from.Kind), "s"))
	})
	group, _, _ := strings.Cut(from.APIVersion, "/")
	switch {
	case from.APIVersion == "":
		return errors.New("it has no apiVersion")
	case i < 0 || strings.Contains(group, "."): // A custom resource may have a built-in kind's name.
		return nil
	case from.Kind != kinds[i].name:
		return fmt.Errorf("the kind is written %s", kinds[i].name)
	case from.Metadata.Name == "":
		return errors.New("it has no name")
	case bytes.Count(from.JSON, []byte(",")) > maxValues:
		return fmt.Errorf("it has over %d values", maxValues)
	}
	decoded, err := o.decode(from, kinds[i])
	if err != nil {
		return err
	}
	if countContainers(decoded) > maxContainers {
		return fmt.Errorf("it has over %d containers", maxContainers)
	}
	return o.keep(kinds[i], decoded)
}

func countContainers(o object) int {
	spec := new(corev1.PodSpec)
	if pod, isPod := o.(*corev1.Pod); isPod {
		spec = &pod.Spec
	} else if template := podspec.Template(o); template != nil {
		spec = &template.Spec
	}
	return len(spec.InitContainers) + len(spec.Containers)
}

func (o *Objects) decode(from *document.Object, k kind) (object, error) {
	if k.name == kindAutoscaler && from.APIVersion == "autoscaling/v1" {
		return decodeAutoscalerV1(from.JSON)
	}
	if from.APIVersion != k.apiVersion {
		o.outdated[[2]string{k.name, from.APIVersion}]++
	}
	if k.name == kindAutoscaler && from.APIVersion == "autoscaling/v2beta1" {
		return decodeAutoscalerV2beta1(from.JSON)
	}
	decoded := k.empty()
	return decoded, unmarshal(from.JSON, decoded)
}

func (o *Objects) keep(k kind, decoded object) error {
	decoded.SetNamespace(cmp.Or(decoded.GetNamespace(), o.Namespace, metav1.NamespaceDefault))
	if k.name == "Node" || k.name == "Namespace" {
		decoded.SetNamespace("")
	}
	owners := decoded.GetOwnerReferences()
	for i := range owners {
		// The workloads of this group have all moved to apps.
		if strings.HasPrefix(owners[i].APIVersion, "extensions/") {
			owners[i].APIVersion = "apps/v1"
		}
	}
	trim.Object(decoded)
	encoded, err := decoded.Marshal()
	if err != nil {
		return err
	}
	at := key{k.name, decoded.GetNamespace(), decoded.GetName()}
	if earlier, found := o.encoded[at]; found {
		o.size -= entrySize + len(earlier)
	}
	o.size += entrySize + len(encoded)
	if o.size > maxKept {
		return fmt.Errorf("what is kept of the objects is over %d MiB; dump fewer namespaces at a time", maxKept>>20)
	}
	o.encoded[at] = encoded
	return nil
}

// Doubts describes the objects that were read as another API version than their own.
func (o *Objects) Doubts() []string {
	var doubts []string
	for found, count := range o.outdated {
		doubts = append(doubts, fmt.Sprintf("the apiVersion %.100q of a %s is not one that Kubernetes serves, so it is read as %s (objects like it: %d)",
			found[1], found[0], kindNamed(found[0]).apiVersion, count))
	}
	slices.Sort(doubts)
	return doubts
}
