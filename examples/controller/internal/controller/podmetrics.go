package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"k8s.io/client-go/rest"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// visitPodMetrics reads the metrics API's list one pod at a time. The API does
// not page, and the whole list of a large cluster takes hundreds of megabytes.
func visitPodMetrics(ctx context.Context, api rest.Interface, namespace string, visit func(*metricsv1.PodMetrics)) error {
	body, err := api.Get().Namespace(namespace).Resource("pods").SetHeader("Accept", "application/json").Stream(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := decodeItems(body, visit); err != nil {
		return fmt.Errorf("reading the list of pod metrics: %w", err)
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
