package memory_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/memory"
	"github.com/podfit/podfit/storage/storagetest"
)

func TestStoreKeepsTheContract(t *testing.T) {
	storagetest.Run(t, func(*testing.T) (storage.Store, storage.Store) {
		store := memory.New()
		return store, store
	})
}

func Example() {
	ctx := context.Background()
	store := memory.New()

	// Both changes expect the key not to exist, so the second comes too late.
	for _, value := range []string{"first", "second"} {
		results, err := store.Write(ctx, []storage.Change{{Key: "greeting", Value: []byte(value)}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(value, results[0].Err)
	}
	// Output:
	// first <nil>
	// second record has another version
}
