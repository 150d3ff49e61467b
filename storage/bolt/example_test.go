package bolt_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
)

func Example() {
	folder, err := os.MkdirTemp("", "podfit")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	store, err := bolt.Open(filepath.Join(folder, "state.db"), bolt.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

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
