package dump

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
)

var hugeExponent = regexp.MustCompile(`^\s*[-+]?[0-9.]*[eE][-+]?0*[1-9][0-9]{3,}\s*$`)

// checkQuantities refuses a quantity such as 1e-999999999, whose digits the
// parser of quantities would write out in full. Elsewhere such text is harmless:
// a commit hash in a label can look the same.
func checkQuantities(raw []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return err
	}
	return checkTree(tree, false)
}

func checkTree(tree any, isQuantity bool) error {
	switch node := tree.(type) {
	case map[string]any:
		for field, child := range node {
			if err := checkTree(child, isQuantity || holdsQuantities(field)); err != nil {
				return err
			}
		}
	case []any:
		for _, child := range node {
			if err := checkTree(child, false); err != nil {
				return err
			}
		}
	case string, json.Number:
		if text := fmt.Sprint(node); isQuantity && hugeExponent.MatchString(text) {
			return fmt.Errorf("quantity %s has an exponent of more than three digits", strconv.Quote(text))
		}
	}
	return nil
}

func holdsQuantities(field string) bool {
	switch field {
	case "requests", "limits", "overhead", "allocatedResources", "sizeLimit", "divisor", "capacity", "allocatable",
		"hard", "used", "min", "max", "default", "defaultRequest", "maxLimitRequestRatio":
		return true
	}
	return false
}
