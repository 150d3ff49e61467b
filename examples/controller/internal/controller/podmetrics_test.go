package controller

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestListIsReadItemByItem(t *testing.T) {
	for list, want := range map[string]struct {
		items []int
		err   string
	}{
		`{"kind":"List","metadata":{"items":[9]},"items":[1,2],"after":[3]}`: {items: []int{1, 2}},
		`{"items":null}`:    {},
		`{"items":[1,2`:     {items: []int{1, 2}, err: "EOF|unexpected end"},
		`{"items":[1]`:      {items: []int{1}, err: "EOF|unexpected end"},
		`{"items":[1,"x"]}`: {items: []int{1}, err: "cannot unmarshal"},
		`{"items":{}}`:      {err: "not an array"},
		`[]`:                {err: "not with an object"},
		`<html>`:            {err: "invalid character"},
	} {
		var items []int
		err := decodeItems(strings.NewReader(list), func(item *int) { items = append(items, *item) })
		assert.Equal(t, want.items, items, list)
		if want.err == "" {
			assert.NoError(t, err, list)
		} else {
			assert.Regexp(t, want.err, err, list)
		}
	}
}
