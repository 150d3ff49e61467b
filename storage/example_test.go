package storage_test

import (
	"bytes"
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

// To move to another store, stop the writer and copy the records.
func Example_copy() {
	ctx, from, to := context.Background(), memory.New(), memory.New()
	if _, err := from.Write(ctx, []storage.Change{{Key: "size", Value: []byte("100m")}}); err != nil {
		log.Fatal(err)
	}

	var changes []storage.Change
	err := from.Scan(ctx, func(record storage.Record) error {
		changes = append(changes, storage.Change{Key: record.Key, Value: bytes.Clone(record.Value)})
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	results, err := to.Write(ctx, changes)
	fmt.Println(err, results[0].Err)
	// Output: <nil> <nil>
}
