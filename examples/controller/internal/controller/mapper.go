package controller

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

func newCache(config *rest.Config, options cache.Options) (cache.Cache, error) {
	options.Mapper = &rememberingMapper{RESTMapper: options.Mapper}
	return cache.New(config, options)
}

// rememberingMapper looks each kind up once. A cache of chosen namespaces asks on every
// read, and the search through all API groups takes longer than to size a pod.
type rememberingMapper struct {
	meta.RESTMapper
	mappings sync.Map
}

func (m *rememberingMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	key := kind.WithVersion(strings.Join(versions, ","))
	if known, found := m.mappings.Load(key); found {
		return known.(*meta.RESTMapping), nil
	}
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if err == nil {
		m.mappings.Store(key, mapping)
	}
	return mapping, err
}
