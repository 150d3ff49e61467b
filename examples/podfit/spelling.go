package main

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
)

// warnOfMisspellings names what is valid, yet probably not what was meant: parts
// of the policy that match nothing, and one container's history under two names.
func (env *environment) warnOfMisspellings(policyPath fileFlag, policy *policyfile.File, series []recommender.Series) {
	for _, entry := range policy.Unmatched(series) {
		env.console.warn("%s: %s", policyPath, entry)
	}
	first := map[[4]string]recommender.Container{}
	for _, s := range series {
		if s.Level != recommender.LevelWorkload {
			continue
		}
		c := s.Container
		key := [...]string{foldSpelling(c.Workload.Namespace), foldSpelling(c.Workload.Kind), foldSpelling(c.Workload.Name), foldSpelling(c.Name)}
		if other, found := first[key]; found {
			env.console.warn("%+q and %+q are spelt almost alike, but are sized apart", other, c)
		} else {
			first[key] = c
		}
	}
}

// foldSpelling drops what typing and saving vary: case, Unicode form and outer punctuation.
func foldSpelling(name string) string {
	return strings.ToLower(strings.TrimFunc(norm.NFKC.String(name), unicode.IsPunct))
}
