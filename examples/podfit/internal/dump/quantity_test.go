package dump

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"
)

// hostileDocuments returns one for each place where a type holds a quantity.
func hostileDocuments(t reflect.Type) (documents []string) {
	wrap := func(before string, inner reflect.Type, after string) {
		for _, document := range hostileDocuments(inner) {
			documents = append(documents, before+document+after)
		}
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[resource.Quantity]():
		return []string{`"1e-999999999"`}
	case kind == reflect.Pointer:
		wrap("", t.Elem(), "")
	case kind == reflect.Slice:
		wrap("[", t.Elem(), "]")
	case kind == reflect.Map:
		wrap(`{"cpu":`, t.Elem(), "}")
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				wrap(`{"`+name+`":`, field.Type, "}")
			} else if field.Anonymous {
				wrap("", field.Type, "")
			}
		}
	}
	return documents
}

func TestEveryQuantityOfTheAPITypesIsGuarded(t *testing.T) {
	for _, k := range kinds {
		documents := hostileDocuments(reflect.TypeOf(k.empty()))
		require.Equal(t, k.name == "Namespace", len(documents) == 0, "only a Namespace has no quantity")
		for _, document := range documents {
			assert.Error(t, checkQuantities([]byte(document), k.empty()), document)
		}
	}
}
