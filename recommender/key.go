package recommender

import (
	"fmt"
	"net/url"
	"strings"
)

// keyPrefix marks the recommender's records. Others may share its store.
const keyPrefix = "history/"

// recordKey returns the key of c's series at one depth, with each name escaped:
//
//	history/namespace/kind/workload/container[/class labels/class[/node]]
func recordKey(c *Container, d depth) string { return string(recordKeyBytes(c, d)) }

// recordKeyBytes is small enough to be inlined, so a key that is only looked at stays on the stack.
func recordKeyBytes(c *Container, d depth) []byte { return appendRecordKey(make([]byte, 0, 256), c, d) }

func appendRecordKey(key []byte, c *Container, d depth) []byte {
	labels := c.Node.ClassLabels
	if c.Node.Class == "" {
		labels = ""
	}
	names := [...]string{c.Workload.Namespace, c.Workload.Kind, c.Workload.Name, c.Name, labels, c.Node.Class, c.Node.Name}
	key = append(key, keyPrefix...)
	for _, name := range names[:namesInKey(d)] {
		key = append(append(key, url.PathEscape(name)...), '/')
	}
	return key[:len(key)-1]
}

func namesInKey(d depth) int { return [...]int{4, 6, 7}[d] }

// splitRecordKey undoes recordKey. The names share the key's memory.
func splitRecordKey(key string) Container {
	var names [7]string
	rest := strings.TrimPrefix(key, keyPrefix)
	for i := range names {
		names[i], rest, _ = strings.Cut(rest, "/")
		names[i], _ = url.PathUnescape(names[i]) // parseRecordKey finds a bad escape out
	}
	return Container{
		Workload: Workload{Namespace: names[0], Kind: names[1], Name: names[2]},
		Name:     names[3],
		Node:     Node{ClassLabels: names[4], Class: names[5], Name: names[6]},
	}
}

// parseRecordKey is splitRecordKey for a key that recordKey may not have made.
func parseRecordKey(key string) (Container, depth, error) {
	c := splitRecordKey(key)
	if d := c.finestDepth(nodeDepth); c.Workload.Name != "" && string(recordKeyBytes(&c, d)) == key {
		return c, d, nil
	}
	return Container{}, 0, fmt.Errorf("%w: its key names no series", ErrDamagedRecord)
}
