package configmap_test

import (
	"context"
	"log"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/configmap"
)

// This needs a cluster, so go test only compiles it.
func Example() {
	var client configmap.Client // clientset.CoreV1().ConfigMaps(namespace)

	store, err := configmap.New(client, configmap.Options{Name: "sizes"})
	if err != nil {
		log.Fatal(err)
	}
	r, err := recommender.New(recommender.Config{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	if err := r.Load(context.Background()); err != nil {
		log.Fatal(err)
	}
}
