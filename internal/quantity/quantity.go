// Package quantity keeps hostile text from the parser of Kubernetes
// quantities, which would take hours over 1e-999999999.
package quantity

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

var syntax = regexp.MustCompile(`^[+-]?(\d{1,20}(\.\d{0,20})?|\.\d{1,20})([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d\d?)?$`)

// Valid reports whether text is a quantity of at most 20 digits on each side
// of the point, and two in the exponent.
func Valid(text string) bool { return syntax.MatchString(text) }

// Value returns the value of a quantity amid spaces, or zero if it is not [Valid].
func Value(text string) float64 {
	if text = strings.TrimSpace(text); !Valid(text) {
		return 0
	}
	parsed, err := resource.ParseQuantity(text)
	if err != nil {
		return 0
	}
	return parsed.AsApproximateFloat64()
}

// MayStall reports whether a document has anything that, as a quantity, would
// be slow to parse: a long exponent or a long number. It is quick, and errs
// towards true.
func MayStall(document []byte) bool {
	digits, inExponent := 0, false
	for i, b := range document {
		if '0' <= b && b <= '9' {
			digits++
			continue
		}
		// A hash goes on with a letter where a quantity ends.
		if digits > 40 || inExponent && digits > 2 && (b < 'a' || b > 'f') {
			return true
		}
		inExponent = b == 'e' || b == 'E' || (b == '-' || b == '+') && i > 0 && (document[i-1] == 'e' || document[i-1] == 'E')
		digits = 0
	}
	return digits > 40 || inExponent && digits > 2
}
