package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// metricsItem is what is needed of a PodMetrics or a NodeMetrics. To decode all of one takes several times as long.
type metricsItem struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Timestamp  time.Time       `json:"timestamp"`
	Window     metav1.Duration `json:"window"`
	Usage      measuredUsage   `json:"usage"`
	Containers []struct {
		Name  string        `json:"name"`
		Usage measuredUsage `json:"usage"`
	} `json:"containers"`
}

type measuredUsage struct {
	CPU    measured `json:"cpu"`
	Memory measured `json:"memory"`
}

// measured is a quantity in JSON.
type measured struct{ recommender.Reading }

func (m *measured) UnmarshalText(text []byte) error {
	quantity, err := resource.ParseQuantity(string(text))
	m.Reading = recommender.Measured(quantity.AsApproximateFloat64())
	return err
}

func (m *metricsItem) usage(nodeCPU recommender.Reading) []sizer.Usage {
	usage := make([]sizer.Usage, len(m.Containers))
	for i, c := range m.Containers {
		usage[i] = sizer.Usage{Container: c.Name, CPU: c.Usage.CPU.Reading, Memory: c.Usage.Memory.Reading, NodeCPU: nodeCPU}
	}
	return usage
}

// visitMetrics reads the metrics API's list of pods or nodes one at a time. The API
// does not page, and the whole list of a large cluster takes hundreds of megabytes.
func visitMetrics(ctx context.Context, api rest.Interface, kind, namespace string, visit func(*metricsItem)) error {
	body, err := api.Get().Namespace(namespace).Resource(kind).SetHeader("Accept", "application/json").Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := decodeItems(body, visit); err != nil {
		return fmt.Errorf("reading the metrics of %s: %w", kind, err)
	}
	return nil
}

// decodeItems visits the items of a Kubernetes list in JSON.
func decodeItems[T any](list io.Reader, visit func(*T)) error {
	decoder := json.NewDecoder(list)
	if token, err := decoder.Token(); err != nil {
		return err
	} else if token != json.Delim('{') {
		return fmt.Errorf("it starts with %v, not with an object", token)
	}
	for decoder.More() {
		field, err := decoder.Token()
		switch {
		case err != nil:
		case field == "items":
			err = decodeArray(decoder, visit)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func decodeArray[T any](decoder *json.Decoder, visit func(*T)) error {
	if token, err := decoder.Token(); err != nil || token == nil {
		return err
	} else if token != json.Delim('[') {
		return fmt.Errorf("its items are %v, not an array", token)
	}
	for decoder.More() {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		visit(&item)
	}
	_, err := decoder.Token()
	return err
}
