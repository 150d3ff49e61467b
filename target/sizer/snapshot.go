package sizer

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Snapshot is a [Cluster] in memory, for a dump, a simulation or a test. The
// zero value is empty. It is safe for concurrent use.
type Snapshot struct {
	mu      sync.Mutex
	objects map[objectKey]stored
	lists   map[listKey]*storedList
}

type objectKey struct {
	kind            reflect.Type
	namespace, name string
}

type listKey struct {
	kind  reflect.Type
	scope Scope
}

type stored struct {
	object Object
	list   *storedList
}

type storedList struct {
	objects []Object
	// items is the objects as a list's Items. It is made on demand, and never changed.
	items reflect.Value
}

func keyOf(object Object) objectKey {
	return objectKey{reflect.TypeOf(object).Elem(), object.GetNamespace(), object.GetName()}
}

// Set adds objects, or replaces those of the same kind and name. It keeps the
// pointers: set an object again after changing it.
func (s *Snapshot) Set(objects ...Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects == nil {
		s.objects = map[objectKey]stored{}
		s.lists = map[listKey]*storedList{}
	}
	for _, object := range objects {
		key := keyOf(object)
		s.remove(key)
		in := listKey{key.kind, Scope{Namespace: key.namespace}}
		if pod, isPod := object.(*corev1.Pod); isPod {
			in.scope = Scope{Node: pod.Spec.NodeName}
		}
		if s.lists[in] == nil {
			s.lists[in] = new(storedList)
		}
		list := s.lists[in]
		*list = storedList{objects: append(list.objects, object)}
		s.objects[key] = stored{object, list}
	}
}

// Delete removes the object of the same kind and name, if there is one.
func (s *Snapshot) Delete(object Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(keyOf(object))
}

func (s *Snapshot) remove(key objectKey) {
	if old, found := s.objects[key]; found {
		*old.list = storedList{objects: slices.DeleteFunc(old.list.objects, func(o Object) bool { return o == old.object })}
		delete(s.objects, key)
	}
}

// Get implements [Cluster].
func (s *Snapshot) Get(_ context.Context, namespace, name string, into Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	to := reflect.ValueOf(into).Elem()
	from, found := s.objects[objectKey{to.Type(), namespace, name}]
	if !found {
		return apierrors.NewNotFound(schema.GroupResource{Resource: to.Type().Name()}, name)
	}
	to.Set(reflect.ValueOf(from.object).Elem())
	return nil
}

// List implements [Cluster], for the scopes that it names.
func (s *Snapshot) List(_ context.Context, scope Scope, into ObjectList) error {
	to := reflect.ValueOf(into).Elem().FieldByName("Items")
	if to.Kind() != reflect.Slice {
		return fmt.Errorf("%T has no Items", into)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	list := s.lists[listKey{to.Type().Elem(), scope}]
	if list == nil {
		to.SetZero()
		return nil
	}
	if !list.items.IsValid() {
		list.items = reflect.MakeSlice(to.Type(), len(list.objects), len(list.objects))
		for i, object := range list.objects {
			list.items.Index(i).Set(reflect.ValueOf(object).Elem())
		}
	}
	to.Set(list.items)
	return nil
}
