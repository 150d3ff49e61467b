package storagetest_test

import (
	"testing"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/memory"
	"github.com/podfit/podfit/storage/storagetest"
)

func ExampleRun() {
	// In a back end's test file this is func TestStoreKeepsTheContract.
	_ = func(t *testing.T) {
		storagetest.Run(t, func(*testing.T) (first, second storage.Store) {
			store := memory.New()
			return store, store
		})
	}
}
