package dump

import (
	"errors"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// maxGrowth is how many times its own size aliases may make a document.
const maxGrowth = 20

var anchor, alias = regexp.MustCompile(`&[\w-]`), regexp.MustCompile(`\*[\w-]`)

// checkAliases refuses YAML that would grow huge as JSON. The parser counts the
// values that aliases repeat, but not their length.
func checkAliases(document []byte) error {
	if !alias.Match(document) || !anchor.Match(document) {
		return nil // As kubectl writes none, most dumps are parsed only once.
	}
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return err
	}
	if left := min(maxGrowth*len(document), maxBytes); !fits(&root, &left, map[*yaml.Node]bool{}) {
		return errors.New("its YAML aliases repeat too much; want the output of kubectl get, which has none")
	}
	return nil
}

// fits takes the expanded size of node from left. open is the anchors that are being expanded.
func fits(node *yaml.Node, left *int, open map[*yaml.Node]bool) bool {
	if *left -= 1 + len(node.Value); *left < 0 || open[node.Alias] {
		return false
	}
	if node.Alias != nil {
		open[node.Alias] = true
		defer delete(open, node.Alias)
		return fits(node.Alias, left, open)
	}
	for _, child := range node.Content {
		if !fits(child, left, open) {
			return false
		}
	}
	return true
}
