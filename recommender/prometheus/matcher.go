package prometheus

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// matcherSyntax matches the first matcher of a list. A simple value needs no
// quotes, since a shell tends to eat them.
var matcherSyntax = regexp.MustCompile(
	`^([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'[^'\\]*'|[^\s"',{}=~][^\s"',{}]*)\s*(?:,\s*|$)`)

// parseMatchers takes a user's matchers apart and writes them anew, so that
// nothing but matchers reaches a query.
func parseMatchers(text string) ([]string, error) {
	rest := strings.TrimSpace(text)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = strings.TrimSpace(rest[1 : len(rest)-1])
	}
	var matchers []string
	for rest != "" {
		found := matcherSyntax.FindStringSubmatch(rest)
		if found == nil {
			return nil, fmt.Errorf(`matcher %s: expected something like cluster="a" at %s`, text, rest)
		}
		name, operator := found[1], found[2]
		value, err := unquote(found[3])
		if err == nil && strings.HasSuffix(operator, "~") {
			_, err = regexp.Compile(value)
		}
		if err != nil {
			return nil, fmt.Errorf("matcher %s: value of %s: %w", text, name, err)
		}
		matchers = append(matchers, name+operator+strconv.Quote(value))
		rest = rest[len(found[0]):]
	}
	return matchers, nil
}

func unquote(value string) (string, error) {
	if value[0] == '"' {
		return strconv.Unquote(value)
	}
	return strings.Trim(value, "'"), nil
}

// anyOf returns a matcher for exactly the given values.
func anyOf(label string, values []string) string {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = regexp.QuoteMeta(value)
	}
	return label + "=~" + strconv.Quote(strings.Join(literals, "|"))
}
