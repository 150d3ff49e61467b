package prometheus

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

// matcherSyntax matches the first matcher of a list. A simple value needs no
// quotes, since a shell tends to eat them.
var matcherSyntax = regexp.MustCompile(
	`^([a-zA-Z_][\w.]*|"[^"\\]+")\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*"|'[^'\\]*'|[^\s"',{}=~][^\s"',{}]*)\s*(?:,\s*|$)`)

// matcher is one of the user's label matchers.
type matcher struct{ name, operator, value string }

// text quotes a name such as k8s.cluster.name as Prometheus 3 needs it, or
// leaves it bare as older versions of VictoriaMetrics do.
func (m matcher) text(bare bool) string {
	name := m.name
	if !bare && !model.LegacyValidation.IsValidLabelName(name) {
		name = strconv.Quote(name)
	}
	return name + m.operator + strconv.Quote(m.value)
}

// dottedName matches the names that are safe in a query without quotes.
var dottedName = regexp.MustCompile(`^[a-zA-Z_]\w*\.[\w.]*$`)

// spellMatchers writes the user's matchers in the way that the server reads.
func (s *Source) spellMatchers(ctx context.Context, at model.Time) ([]string, error) {
	texts := make([]string, len(s.matchers))
	for i, m := range s.matchers {
		texts[i] = m.text(false)
		if !dottedName.MatchString(m.name) {
			continue
		}
		readsBare, err := s.client.finds(ctx, s.client.api, "absent(podfit_none{"+m.text(true)+"})", at)
		if err != nil {
			return nil, err
		}
		texts[i] = m.text(readsBare)
	}
	return texts, nil
}

// parseMatchers takes a user's matchers apart and writes them anew, so that
// nothing but matchers reaches a query.
func parseMatchers(text string) ([]matcher, error) {
	rest := strings.TrimSpace(text)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = strings.TrimSpace(rest[1 : len(rest)-1])
	}
	var matchers []matcher
	for rest != "" {
		found := matcherSyntax.FindStringSubmatch(rest)
		if found == nil {
			return nil, fmt.Errorf(`matcher %s: expected something like cluster="a" at %s`, text, rest)
		}
		name, operator := strings.Trim(found[1], `"`), found[2]
		value, err := unquote(found[3])
		if err == nil && strings.HasSuffix(operator, "~") {
			_, err = regexp.Compile(value)
		}
		if err != nil {
			return nil, fmt.Errorf("matcher %s: value of %s: %w", text, name, err)
		}
		matchers = append(matchers, matcher{name, operator, value})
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
