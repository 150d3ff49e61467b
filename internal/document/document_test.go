package document_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/document"
)

func asJSON(text string) (string, error) {
	root, err := document.One([]byte(text))
	if err != nil {
		return "", err
	}
	raw, err := document.JSON(root)
	return string(raw), err
}

func TestADocumentBecomesJSON(t *testing.T) {
	for text, want := range map[string]string{
		"a: [1, 0x10, 1.5, true, ~, '1', 2026-01-05]\n7: \"\\\"é\\n\"\n---\n": `{"a":[1,16,1.5,true,null,"1","2026-01-05"],"7":"\"é\n"}`,
		"a: &a {x: 1, y: 2}\nb: {<<: [*a, *a], x: 3}":                         `{"a":{"x":1,"y":2},"b":{"x":3,"y":2}}`,
		`{"a": "\ud83d\ude42"}`:                                               `{"a":"🙂"}`,
	} {
		got, err := asJSON(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestABadDocumentGetsItsLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":      "it is empty",
		"a: 1\n---\nb: 2":  "line 3: a second document",
		"a: 1\na: 2":       `line 2: duplicate field "a"`,
		"a:\n\tb: 1":       "line 2 begins with a tab",
		"a:\u00a01":        "line 1 has a no-break space",
		"a: .inf":          "not a finite number",
		"a: &a [*a]":       "aliases repeat too much",
		"a: &a {<<: *a}":   "aliases repeat too much",
		"a: {<<: nothing}": "wants fields to merge",
	} {
		_, err := asJSON(text)
		assert.ErrorContains(t, err, want)
	}
}

// lists has the start of a list, one item, and the end with a last item, in each style of kubectl's.
func lists() map[string][3]string {
	return map[string][3]string{
		"yaml":     {"apiVersion: v1\nitems:\n", "- apiVersion: v1\n  kind: Pod\n", "- {apiVersion: v1, kind: Pod}\nkind: List\n"},
		"indented": {"kind: List\nitems: # all\n", "  - apiVersion: v1\n# one\n    kind: Pod\n", "  -\n    {apiVersion: v1, kind: Pod}\n"},
		"kyaml": {
			"---\n{\n  apiVersion: \"v1\",\n  items: [{\n", "    apiVersion: \"v1\",\n    kind: \"Pod\",\n  }, {\n",
			"    apiVersion: \"v1\",\n    kind: \"Pod\",\n  }],\n  kind: \"List\",\n}\n",
		},
		"json": {"{\"items\": [\n", "{\"apiVersion\": \"v1\",\n \"kind\": \"Pod\"},\n", `{"apiVersion": "v1", "kind": "Pod"}], "kind": "List"}`},
	}
}

func TestItemsAreVisitedBeforeTheListHasBeenRead(t *testing.T) {
	const items = 6000
	for style, list := range lists() {
		text := strings.NewReader(list[0] + strings.Repeat(list[1], items-1) + list[2])
		var unread []int
		require.NoError(t, document.Objects(text, func(o document.Object) error {
			assert.Equal(t, "Pod", o.Kind)
			unread = append(unread, text.Len())
			return nil
		}), style)
		require.Len(t, unread, items, style)
		assert.Greater(t, unread[0], int(text.Size()/2), style)
	}
}

func TestAFaultInALongListIsOnTheFilesOwnLine(t *testing.T) {
	for style, list := range lists() {
		before, after, _ := strings.Cut(list[1], "kind")
		before = list[0] + strings.Repeat(list[1], 50) + before
		after = strings.Replace(after, ": ", ": @", 1) + list[2]
		err := document.Objects(strings.NewReader(before+"kind"+after), func(document.Object) error { return nil })
		assert.ErrorContains(t, err, fmt.Sprintf("line %d:", 1+strings.Count(before, "\n")), style)
	}
}

func TestItemsShareAnchorsAndTakeTheirListsKind(t *testing.T) {
	var got []string
	text := "apiVersion: v1\nitems:\n- metadata: &m {name: a}\n- metadata: *m\nkind: NodeList\napiVersion: v1\nitems:\n- 3\nkind: Widget\n"
	require.NoError(t, document.Objects(strings.NewReader(text), func(o document.Object) error {
		got = append(got, o.APIVersion+" "+o.Kind+" "+o.Metadata.Name)
		return nil
	}))
	assert.Equal(t, []string{"v1 Node a", "v1 Node a", "v1 Widget "}, got)
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestAnEndlessObjectIsRefused(t *testing.T) {
	for _, start := range []string{"kind: ", `{"items": [{"kind": "`} {
		err := document.Objects(io.MultiReader(strings.NewReader(start), endless('x')), func(document.Object) error { return nil })
		assert.ErrorContains(t, err, "an object is over 4 MiB")
	}
}
