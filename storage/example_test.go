package storage_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/memory"
)

// Two replicas read one version of a record, and only the first can replace it.
func Example() {
	var store storage.Store = memory.New()
	write := func(value string, expect storage.Version) storage.Result {
		results, err := store.Write(context.Background(), []storage.Change{{Key: "size", Value: []byte(value), Expect: expect}})
		if err != nil {
			log.Fatal(err)
		}
		return results[0]
	}
	seen := write("100m", "").Version

	fmt.Println(write("200m", seen).Err)
	fmt.Println(errors.Is(write("300m", seen).Err, storage.ErrConflict))
	// Output:
	// <nil>
	// true
}
