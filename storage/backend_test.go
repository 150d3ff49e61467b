package storage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/storage"
)

func TestScreenOrdersByKeyAndRefusesARepeatedKey(t *testing.T) {
	results, valid := storage.Screen([]storage.Change{{Key: "b"}, {Key: "a"}, {Key: "b"}, {Key: ""}})

	assert.Equal(t, []int{1, 0}, valid)
	require.NoError(t, results[0].Err)
	require.NoError(t, results[1].Err)
	require.ErrorIs(t, results[2].Err, storage.ErrInvalid)
	require.ErrorIs(t, results[3].Err, storage.ErrInvalid)
}
