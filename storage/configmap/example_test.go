package configmap_test

import (
	"context"
	"fmt"
	"log"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/configmap"
)

func Example() {
	// In a controller this is clientset.CoreV1().ConfigMaps(namespace).
	client := newFakeClient()

	store, err := configmap.New(client, configmap.Options{Name: "sizes"})
	if err != nil {
		log.Fatal(err)
	}

	// Usually the store goes into a recommender's Config, which makes these calls.
	ctx := context.Background()
	if _, err := store.Write(ctx, []storage.Change{{Key: "greeting", Value: []byte("hello")}}); err != nil {
		log.Fatal(err)
	}
	records, err := store.Get(ctx, []string{"greeting"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", records[0].Value)
	// Output: hello
}
