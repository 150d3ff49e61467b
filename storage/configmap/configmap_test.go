// These tests are of faults and of the stored format. The conformance suite
// runs against a real API server, in examples/controller/e2e.

package configmap_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/configmap"
)

var errObjectChanged = apierrors.NewConflict(corev1.Resource("configmaps"), "podfit-0", errors.New("modified"))

// fakeClient serves one goroutine and compares no resource versions.
type fakeClient struct {
	objects map[string]*corev1.ConfigMap
	// onWrite, if set, takes the place of storing an object.
	onWrite func(*corev1.ConfigMap) error
}

func newFakeClient(objects ...*corev1.ConfigMap) *fakeClient {
	client := &fakeClient{objects: map[string]*corev1.ConfigMap{}}
	for _, object := range objects {
		client.keep(object)
	}
	return client
}

func (c *fakeClient) keep(object *corev1.ConfigMap) { c.objects[object.Name] = object.DeepCopy() }

func (c *fakeClient) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.ConfigMap, error) {
	if object, ok := c.objects[name]; ok {
		return object.DeepCopy(), nil
	}
	return nil, apierrors.NewNotFound(corev1.Resource("configmaps"), name)
}

func (c *fakeClient) Create(ctx context.Context, object *corev1.ConfigMap, _ metav1.CreateOptions) (*corev1.ConfigMap, error) {
	return c.Update(ctx, object, metav1.UpdateOptions{})
}

func (c *fakeClient) Update(_ context.Context, object *corev1.ConfigMap, _ metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	if c.onWrite != nil {
		return object, c.onWrite(object)
	}
	c.keep(object)
	return object, nil
}

const oneRecord = "\x00\x00\x00\x01a" + "\x00\x00\x00\x02v1" + "\x00\x00\x00\x05hello"

// storedObject is the ConfigMap of a store that has only one.
func storedObject(records string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "podfit-0", Labels: map[string]string{"podfit.io/store": "podfit"}},
		Data:       map[string]string{"format": "1", "objects": "1"},
		BinaryData: map[string][]byte{"records": []byte(records)},
	}
}

func newStore(t *testing.T, client configmap.Client, objects int) *configmap.Store {
	t.Helper()
	store, err := configmap.New(client, configmap.Options{Objects: objects})
	require.NoError(t, err)
	return store
}

func write(t *testing.T, store storage.Store, changes ...storage.Change) []storage.Result {
	t.Helper()
	results, err := store.Write(t.Context(), changes)
	require.NoError(t, err)
	return results
}

func TestFirstFormatIsStillRead(t *testing.T) {
	// SHA-256 of "a" begins ca978112, which is 2 modulo 16.
	object := storedObject(oneRecord)
	object.Name, object.Data["objects"] = "podfit-2", "16"

	records, err := newStore(t, newFakeClient(object), 0).Get(t.Context(), []string{"a"})
	require.NoError(t, err)
	assert.Equal(t, []storage.Record{{Key: "a", Version: "v1", Value: []byte("hello")}}, records)
}

func TestBadOptionsAreNamed(t *testing.T) {
	for cause, options := range map[string]configmap.Options{
		`"My Store"`: {Name: "My Store"},
		"63":         {Name: strings.Repeat("a", 64)},
		"not -1":     {Objects: -1},
		"not 257":    {Objects: 257},
	} {
		_, err := configmap.New(newFakeClient(), options)
		require.ErrorContains(t, err, cause)
	}
	_, err := configmap.New(nil, configmap.Options{})
	require.ErrorContains(t, err, "nil")
}

func TestUnreadableObjectIsNamedAndLeftAlone(t *testing.T) {
	foreign, newer := storedObject(""), storedObject("")
	foreign.Labels, newer.Data["format"] = nil, "2"
	for cause, object := range map[string]*corev1.ConfigMap{
		"not this store's":  foreign,
		`format "2"`:        newer,
		"runs past the end": storedObject(oneRecord[:len(oneRecord)-1]),
		"no key of its own": storedObject(oneRecord + oneRecord),
	} {
		client := newFakeClient(object)
		store := newStore(t, client, 1)
		_, writeErr := store.Write(t.Context(), []storage.Change{{Key: "b"}})
		_, getErr := store.Get(t.Context(), []string{"b"})
		scanErr := store.Scan(t.Context(), func(storage.Record) error { return nil })

		for _, err := range []error{writeErr, getErr, scanErr} {
			require.ErrorContains(t, err, "podfit-0")
			require.ErrorContains(t, err, cause)
		}
		assert.Equal(t, object, client.objects["podfit-0"])
	}
}

func TestFailureOfOneObjectFailsOnlyItsChanges(t *testing.T) {
	client, outage := newFakeClient(), errors.New("outage")
	client.onWrite = func(object *corev1.ConfigMap) error {
		if object.Name == "podfit-2" {
			return outage
		}
		client.keep(object)
		return nil
	}
	results := write(t, newStore(t, client, 0), storage.Change{Key: "a"}, storage.Change{Key: "b"})
	require.ErrorIs(t, results[0].Err, outage)
	assert.Empty(t, results[0].Version)
	require.NoError(t, results[1].Err)
}

func TestOwnWriteThatWasSentTwiceIsNoConflict(t *testing.T) {
	client := newFakeClient(storedObject(oneRecord))
	client.onWrite = func(object *corev1.ConfigMap) error {
		client.keep(object)
		return errObjectChanged
	}
	store := newStore(t, client, 1)
	results := write(t, store, storage.Change{Key: "a", Expect: "v1"})
	require.NoError(t, results[0].Err)

	records, err := store.Get(t.Context(), []string{"a"})
	require.NoError(t, err)
	assert.Equal(t, results[0].Version, records[0].Version)
}

func TestEndlessContentionEndsAndIsNoConflict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := newFakeClient(storedObject(""))
		client.onWrite = func(*corev1.ConfigMap) error { return errObjectChanged }

		results := write(t, newStore(t, client, 1), storage.Change{Key: "a"})
		require.ErrorContains(t, results[0].Err, "other writers keep changing it")
		require.NotErrorIs(t, results[0].Err, storage.ErrConflict)
	})
}

// An object is either refused, or keeps all its records through a write.
func FuzzStoredObject(f *testing.F) {
	for _, seed := range []string{"", oneRecord, oneRecord[:7], "\xff\xff\xff\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		store := newStore(t, newFakeClient(storedObject(data)), 1)
		var keys []string
		if err := store.Scan(t.Context(), func(record storage.Record) error {
			keys = append(keys, record.Key)
			return nil
		}); err != nil {
			require.ErrorContains(t, err, "damaged")
			return
		}
		before, err := store.Get(t.Context(), keys)
		require.NoError(t, err)
		write(t, store, storage.Change{Key: "new"})
		after, err := store.Get(t.Context(), keys)
		require.NoError(t, err)
		assert.Equal(t, before, after)
	})
}
