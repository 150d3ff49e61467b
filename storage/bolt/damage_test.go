package bolt_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
)

// The kinds of page in bbolt's layout.
const (
	branchPage = 0x01
	leafPage   = 0x02
)

// findPage returns the first page of a kind that has several elements.
func findPage(t *testing.T, file []byte, kind uint16) []byte {
	t.Helper()
	for page := range slices.Chunk(file, pageSize) {
		if binary.NativeEndian.Uint16(page[8:]) == kind && binary.NativeEndian.Uint16(page[10:]) > 2 {
			return page
		}
	}
	require.FailNow(t, "no such page")
	return nil
}

func TestTruncatedFileIsRefusedAndLeftAlone(t *testing.T) {
	file := fileWith(t, syntheticChanges(0, 100))
	for _, size := range []int{20, 100, 4096, pageSize, pageSize + 100, 2 * pageSize, 5*pageSize + 1, 250_000} {
		requireRefused(t, file[:size], bolt.ErrDamaged, "truncated")
	}
}

func TestDamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	intact := fileWith(t, syntheticChanges(0, 100))
	branch := func(file []byte) []byte { return findPage(t, file, branchPage) }
	leaf := func(file []byte) []byte { return findPage(t, file, leafPage) }

	for name, test := range map[string]struct {
		damage func(file []byte)
		cause  string
	}{
		"first header wiped":     {func(f []byte) { clear(f[:100]) }, "first header"},
		"second header wiped":    {func(f []byte) { clear(f[pageSize:][:100]) }, "second header"},
		"a bit of a header":      {func(f []byte) { f[40] ^= 1 }, "checksum"},
		"all but the headers":    {func(f []byte) { clear(f[2*pageSize:]) }, "overwritten"},
		"a branch in a loop":     {func(f []byte) { copy(branch(f)[24:32], branch(f)[:8]) }, "used twice"},
		"a child past the end":   {func(f []byte) { branch(f)[28] = 0xFF }, "past its end"},
		"a record dropped":       {func(f []byte) { leaf(f)[10]-- }, "malformed"},
		"a value of 4 GiB":       {func(f []byte) { copy(leaf(f)[28:], "\xff\xff\xff\xff") }, "malformed"},
		"a key out of its order": {func(f []byte) { f[bytes.Index(f, []byte("web-0000001"))] = 'z' }, "malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			file := bytes.Clone(intact)
			test.damage(file)
			requireRefused(t, file, bolt.ErrDamaged, test.cause)
		})
	}
}

func TestDamageWhileOpenFailsEveryCallAndReleasesTheFile(t *testing.T) {
	for _, size := range []int64{0, 2 * pageSize} {
		changes := syntheticChanges(0, 100)
		path := writeFile(t, fileWith(t, changes))
		store := open(t, path, bolt.Options{})
		require.NoError(t, os.Truncate(path, size))

		_, err := scan(t, store)
		require.ErrorIs(t, err, bolt.ErrDamaged)
		_, err = store.Get(t.Context(), []string{changes[0].Key})
		require.ErrorIs(t, err, bolt.ErrDamaged)
		_, err = store.Write(t.Context(), changes)
		require.ErrorIs(t, err, bolt.ErrDamaged)
		require.NoError(t, store.Close())
		assert.Equal(t, size, fileSize(t, path))
	}
}

func TestMemoryFaultDuringAScanIsAnError(t *testing.T) {
	path := writeFile(t, fileWith(t, syntheticChanges(0, 100)))
	store := open(t, path, bolt.Options{})
	err := store.Scan(t.Context(), func(storage.Record) error { return os.Truncate(path, 0) })
	assert.ErrorIs(t, err, bolt.ErrDamaged)
}

// Damage is either refused, or has left every record in a store that works.
func FuzzDamagedFile(f *testing.F) {
	const records = 40
	intact := fileWith(f, syntheticChanges(0, records))
	for page := range uint8(10) {
		for _, offset := range []uint16{0, 8, 10, 12, 16, 20, 24, 28, 60} {
			f.Add(page, offset, []byte{0x03})
		}
	}
	f.Fuzz(func(t *testing.T, page uint8, offset uint16, damage []byte) {
		file := bytes.Clone(intact)
		copy(file[(int(page)*pageSize+int(offset)%pageSize)%len(file):], damage)
		path := writeFile(t, file)
		store, err := bolt.Open(path, bolt.Options{})
		if err != nil {
			require.Regexp(t, "is damaged|unknown format", err.Error())
			require.True(t, bytes.Equal(file, readFile(t, path)), "the file changed")
			return
		}
		defer store.Close()

		found, err := scan(t, store)
		require.NoError(t, err)
		require.Len(t, found, records)
		rewrite(t, store, syntheticChanges(1000, records))
		require.NoError(t, store.Close())
		open(t, path, bolt.Options{})
	})
}

func TestSoundFileIsNeverTakenForDamaged(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		path, versions := newPath(t), map[string]storage.Version{}
		// Long keys make the tree deep with few records.
		padding := string(bytes.Repeat([]byte{'k'}, rapid.SampledFrom([]int{0, 2000}).Draw(r, "padding")))
		for range rapid.IntRange(1, 4).Draw(r, "batches") {
			changes := syntheticChanges(rapid.IntRange(0, 100).Draw(r, "first"), rapid.IntRange(1, 300).Draw(r, "count"))
			keepOneIn := rapid.SampledFrom([]int{1, 2, 50, 1000}).Draw(r, "keepOneIn")
			changes[0].Value = make([]byte, rapid.IntRange(0, 3*pageSize).Draw(r, "size"))
			for i := range changes {
				changes[i].Key += padding
				changes[i].Expect, changes[i].Delete = versions[changes[i].Key], (i+1)%keepOneIn != 0
			}
			store, err := bolt.Open(path, bolt.Options{})
			require.NoError(r, err)
			rewrite(t, store, changes)
			require.NoError(r, store.Close())
			for _, change := range changes {
				versions[change.Key] = change.Expect
			}
		}
		store, err := bolt.Open(path, bolt.Options{ReadOnly: true})
		require.NoError(r, err)
		require.NoError(r, store.Close())
		require.NoError(r, os.Remove(path))
	})
}
