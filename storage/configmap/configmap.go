// Package configmap is a [storage.Store] in the Kubernetes API, for a
// controller that has no disk or has several replicas.
//
// A hash of the key spreads the records over a fixed number of ConfigMaps,
// each of which holds up to 1 MiB. A batch reads and rewrites each ConfigMap
// that it touches once. All of that ends up in the cluster's etcd, so this
// store suits some thousands of records; beyond that, use PostgreSQL.
//
// It needs the verbs get, create and update on ConfigMaps in one namespace.
package configmap

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podfit/podfit/storage"
)

// ErrFull is the result of a change that does not fit its ConfigMap. The
// change was not made, and the record stays as it was.
var ErrFull = storage.ErrFull

// Client is the part of client-go's clientset.CoreV1().ConfigMaps(namespace)
// that a Store uses. Get must ask the API server, not a cache.
type Client interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (*corev1.ConfigMap, error)
	Create(ctx context.Context, configMap *corev1.ConfigMap, options metav1.CreateOptions) (*corev1.ConfigMap, error)
	Update(ctx context.Context, configMap *corev1.ConfigMap, options metav1.UpdateOptions) (*corev1.ConfigMap, error)
}

// Options adjust [New]. The zero value works.
type Options struct {
	// Name is a DNS label; empty means "podfit". The ConfigMaps are called
	// Name-0, Name-1 and so on, and have the label podfit.io/store=Name.
	Name string
	// Objects is the number of ConfigMaps, at most 256; zero means 16. The
	// first write fixes it: a Store with another number gives an error.
	Objects int
}

const (
	defaultName    = "podfit"
	defaultObjects = 16
	maxObjects     = 256
	minBatchSize   = 16 << 20
)

// Store keeps records in ConfigMaps. Make one with [New].
type Store struct {
	client  Client
	name    string
	objects int
	// agreed is set once the first ConfigMap has confirmed the number of objects.
	agreed atomic.Bool
}

var _ storage.Store = (*Store)(nil)

// New returns a store in the client's namespace. It makes no request.
func New(client Client, options Options) (*Store, error) {
	store := &Store{client: client, name: cmp.Or(options.Name, defaultName), objects: cmp.Or(options.Objects, defaultObjects)}
	if client == nil {
		return nil, errors.New("the ConfigMap client is nil")
	}
	if faults := validation.IsDNS1123Label(store.name); len(faults) > 0 {
		return nil, fmt.Errorf("store name %q: %s", store.name, strings.Join(faults, "; "))
	}
	if store.objects < 1 || store.objects > maxObjects {
		return nil, fmt.Errorf("a store has 1 to %d objects, not %d", maxObjects, store.objects)
	}
	return store, nil
}

// BatchSize implements [storage.BatchSizer]. Any batch may rewrite every ConfigMap, so a
// save is best made in one, even if it brings more than the store can hold.
func (s *Store) BatchSize() int { return max(minBatchSize, 4*s.objects*capacity) }

// Scan implements [storage.Store].
func (s *Store) Scan(ctx context.Context, visit func(storage.Record) error) error {
	for index := range s.objects {
		shard, err := s.read(ctx, index)
		if err != nil {
			return err
		}
		for _, record := range shard.records {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// Get implements [storage.Store].
func (s *Store) Get(ctx context.Context, keys []string) ([]storage.Record, error) {
	if !s.agreed.Load() {
		if _, err := s.read(ctx, 0); err != nil {
			return nil, err
		}
	}
	wanted := map[int][]int{}
	for i, key := range keys {
		index := s.indexOf(key)
		wanted[index] = append(wanted[index], i)
	}
	records := make([]storage.Record, len(keys))
	for index, positions := range wanted {
		shard, err := s.read(ctx, index)
		if err != nil {
			return nil, err
		}
		for _, i := range positions {
			stored := shard.records[keys[i]]
			records[i] = storage.Record{Key: keys[i], Value: bytes.Clone(stored.Value), Version: stored.Version}
		}
	}
	return records, nil
}

// indexOf says which ConfigMap holds a key. It is part of the stored format.
func (s *Store) indexOf(key string) int {
	sum := sha256.Sum256([]byte(key))
	return int(binary.BigEndian.Uint32(sum[:]) % uint32(s.objects))
}
