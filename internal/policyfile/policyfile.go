// Package policyfile is the one parser of a [recommender.Policy] in YAML or JSON: for
// an annotation, and for the file of the command line and the cluster, which adds modes and chosen workloads.
package policyfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/podfit/podfit/internal/document"
	"github.com/podfit/podfit/recommender"
)

// MaxSize is the most bytes that a caller should read for [Parse].
const MaxSize = 1 << 20

// File is the content of a policy file.
type File struct {
	// Policy holds for every workload, under the entries that match it.
	recommender.Policy
	// Mode is one of [Modes], or empty.
	Mode string `json:"mode"`
	// Final means that an annotation may narrow the file's bounds, but not widen them.
	Final     bool    `json:"final"`
	Workloads []Entry `json:"workloads"`

	byScope map[recommender.Workload]*Entry
}

// Modes is the sizer's, which imports this package.
var Modes = []string{"report", "create", "in-place", "auto", "restore", "off"}

// CheckMode returns an error that names the field, unless the mode is empty or one of [Modes].
func CheckMode(field, mode string) error {
	if mode == "" || slices.Contains(Modes, mode) {
		return nil
	}
	return fmt.Errorf("%s is %.40q, want report, create, in-place, auto, restore or off", field, mode)
}

// Entry is the mode and policy of the workloads that match. An empty name matches any.
type Entry struct {
	recommender.Workload
	Mode   string              `json:"mode"`
	Policy *recommender.Policy `json:"policy"`
}

// Matching returns a workload's entries in the order of [recommender.Recommender.SetPolicy], the widest first.
func (f *File) Matching(w recommender.Workload) (entries []*Entry) {
	if len(f.byScope) == 0 {
		return nil
	}
	owner, _, _ := strings.Cut(w.Name, ":")
	for _, names := range [][]string{{""}, {owner, w.Name}} {
		for _, namespace := range [...]string{"", w.Namespace} {
			for _, kind := range [...]string{"", w.Kind} {
				for _, name := range names {
					if entry := f.byScope[recommender.Workload{Namespace: namespace, Kind: kind, Name: name}]; entry != nil && !slices.Contains(entries, entry) {
						entries = append(entries, entry)
					}
				}
			}
		}
	}
	return entries
}

// Parse returns a valid File, or an error that names the line and the field.
func Parse(content []byte) (*File, error) {
	doc, err := parseDocument(content)
	if errors.Is(err, document.ErrEmpty) {
		return nil, errors.New("the file is empty; write {} for the default policy")
	} else if err != nil {
		return nil, err
	}
	file := new(File)
	if err := decode(doc, file); err != nil {
		return nil, err
	}
	if err := file.validate(doc); err != nil {
		return nil, err
	}
	for i := range file.Workloads {
		if file.byScope == nil {
			file.byScope = map[recommender.Workload]*Entry{}
		}
		file.byScope[file.Workloads[i].Workload] = &file.Workloads[i]
	}
	return file, nil
}

// ParsePolicy is Parse for one policy, which may be empty.
func ParsePolicy(content []byte) (*recommender.Policy, error) {
	policy := new(recommender.Policy)
	doc, err := parseDocument(content)
	if errors.Is(err, document.ErrEmpty) {
		return policy, nil
	} else if err != nil {
		return nil, err
	}
	if err := decode(doc, policy); err != nil {
		return nil, err
	}
	if err := policy.Validate(); err != nil {
		return nil, doc.blame(fieldOf(err), err)
	}
	return policy, nil
}

func decode[T File | recommender.Policy](doc *parsed, into *T) error {
	unknown, err := strictjson.UnmarshalStrict(doc.json, into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.NewReplacer("Policy.", "", "Workload.", "").Replace(mistyped.Field)
		return doc.blame(field, fmt.Errorf("%s wants %s, not this %s", field, describe(mistyped.Type), mistyped.Value))
	}
	if err != nil || len(unknown) == 0 {
		return err
	}
	if field, ok := errors.AsType[strictjson.FieldError](unknown[0]); ok {
		return doc.blame(field.FieldPath(), field)
	}
	return unknown[0]
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int32:
		return "a whole number"
	case reflect.String:
		return "text"
	case reflect.Slice:
		return "a list"
	default:
		return "fields"
	}
}

func (f *File) validate(doc *parsed) error {
	if err := f.Validate(); err != nil {
		return doc.blame(fieldOf(err), err)
	}
	if err := CheckMode("mode", f.Mode); err != nil {
		return doc.blame("mode", err)
	}
	first := map[recommender.Workload]int{}
	for i, entry := range f.Workloads {
		path := fmt.Sprintf("workloads[%d]", i)
		earlier, repeated := first[entry.Workload]
		first[entry.Workload] = i
		switch {
		case entry.Workload == recommender.Workload{}:
			return doc.blame(path, fmt.Errorf("%s needs a namespace, a kind or a name", path))
		case repeated:
			return doc.blame(path, fmt.Errorf("%s names the same workloads as workloads[%d]", path, earlier))
		case entry.Policy == nil && entry.Mode == "":
			return doc.blame(path, fmt.Errorf("%s has no policy and no mode", path))
		}
		if err := CheckMode(path+".mode", entry.Mode); err != nil {
			return doc.blame(path+".mode", err)
		}
		if entry.Policy == nil {
			continue
		}
		if err := entry.Policy.Validate(); err != nil {
			return doc.blame(path+".policy."+fieldOf(err), fmt.Errorf("%s: %w", path, err))
		}
	}
	return nil
}

// fieldOf returns the field that an error from Policy.Validate begins with.
func fieldOf(err error) string {
	field, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), recommender.ErrInvalidPolicy.Error()+": "), " ")
	return field
}

// New returns a recommender that follows the file's policies.
func (f *File) New(config recommender.Config) (*recommender.Recommender, error) {
	config.Policy = f.Policy
	r, err := recommender.New(config)
	if err != nil {
		return nil, err
	}
	for _, entry := range f.Workloads {
		if err := r.SetPolicy(entry.Workload, entry.Policy); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Unmatched describes each workload entry and each container name that matches
// none of the series, and so is probably misspelt.
func (f *File) Unmatched(series []recommender.Series) []string {
	matches := func(scope recommender.Workload, container string) bool {
		return slices.ContainsFunc(series, func(s recommender.Series) bool {
			w := s.Container.Workload
			return cmp.Or(scope.Namespace, w.Namespace) == w.Namespace && cmp.Or(scope.Kind, w.Kind) == w.Kind &&
				(cmp.Or(scope.Name, w.Name) == w.Name || strings.HasPrefix(w.Name, scope.Name+":")) && cmp.Or(container, s.Container.Name) == s.Container.Name
		})
	}
	var unmatched []string
	checkContainers := func(path string, scope recommender.Workload, policy *recommender.Policy) {
		for i, container := range policy.Containers {
			if !matches(scope, container.Name) {
				unmatched = append(unmatched, fmt.Sprintf("%scontainers[%d] (%s) matches no container", path, i, container.Name))
			}
		}
	}
	checkContainers("", recommender.Workload{}, &f.Policy)
	for i, entry := range f.Workloads {
		if !matches(entry.Workload, "") {
			unmatched = append(unmatched, fmt.Sprintf("workloads[%d] (%s) matches no workload", i, entry.Workload))
		} else if entry.Policy != nil {
			checkContainers(fmt.Sprintf("workloads[%d].policy.", i), entry.Workload, entry.Policy)
		}
	}
	return unmatched
}
