package prometheus

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"
)

// layout is how one server labels each metric.
type layout map[*metric]*schema

// schema is how one server labels one metric.
type schema struct {
	*metric
	// names is the label names in use; none if the server lacks the metric.
	names []string
	// warning is the server's reason why names may be incomplete.
	warning string
	// aliases holds the names that a label goes by here, the preferred first.
	aliases map[string][]string
	// matchers go on every selector.
	matchers []string
}

// surveyed is the metrics whose labels are looked up.
var surveyed = []*metric{
	cpuUsage, memoryUsage, memoryRSS, activeFiles, cpuThrottled, podOwner, replicaSetOwner, jobOwner, podInfo, podLabels,
	nodeLabels, nodeCapacity, nodeAllocatable, machineCores,
	containerRequests, containerLimits, containerRestarts,
}

// labelledLike spares a look-up, and serves for metrics that have no series
// until something happens.
var labelledLike = map[*metric]*metric{
	cpuPeriods: cpuThrottled, machineMemory: machineCores, podFinished: podOwner, podCompletion: podOwner, containerInfo: podOwner,
	replicationControllerOwner: replicaSetOwner, nodeDevices: nodeCapacity,
	containerStarted: podOwner, endedByOOM: podOwner, lastEndedByOOM: podOwner, lastEndedAt: podOwner,
}

// survey finds the layout of the series in a span.
func (s *Source) survey(ctx context.Context, during span) (layout, error) {
	matchers, err := s.spellMatchers(ctx, during.to)
	if err != nil {
		return nil, err
	}
	found := layout{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.config.Concurrency)
	for _, m := range surveyed {
		sc := &schema{metric: m, matchers: matchers}
		found[m] = sc
		group.Go(func() error {
			names, err := s.client.list(ctx, allNames, sc.selector(nil), during.widened(factMargin))
			sc.names, sc.warning = names.found, names.warning
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for m, like := range labelledLike {
		found[m] = &schema{metric: m, matchers: matchers, names: found[like].names}
	}
	for _, sc := range found {
		sc.findAliases(s.config)
	}
	return found, nil
}

func (s *schema) exists() bool { return len(s.names) > 0 }

func (s *schema) has(name string) bool { return slices.Contains(s.names, name) }

// findAliases allows for the scrape target's own labels, which push the
// series' labels aside to exported_*, and for the names of old kubelets.
func (s *schema) findAliases(c Config) {
	overrides := map[string]string{namespaceLabel: c.NamespaceLabel, podLabel: c.PodLabel, containerLabel: c.ContainerLabel}
	s.aliases = map[string][]string{}
	for _, label := range []string{namespaceLabel, podLabel, containerLabel, nodeLabel} {
		exported := "exported_" + label
		switch {
		case s.cAdvisor && overrides[label] != "":
			s.aliases[label] = []string{overrides[label]}
		case s.cAdvisor && s.has(exported):
			s.aliases[label] = []string{exported}
		case s.cAdvisor:
			candidates := []string{label, label + "_name"}
			if label == nodeLabel && s.subject == nodeLabel {
				candidates = append(candidates, instanceLabel)
			}
			s.aliases[label] = slices.DeleteFunc(candidates, func(name string) bool { return !s.has(name) })
		case s.has(exported) || s.initName != "" && label == containerLabel && s.has("exported_"+podLabel):
			s.aliases[label] = []string{exported, label}
		}
	}
}

func (s *schema) namesOf(label string) []string {
	if aliases := s.aliases[label]; len(aliases) > 0 {
		return aliases
	}
	return []string{label}
}

// get returns a label's value, whatever name it goes by.
func (s *schema) get(labels model.Metric, label string) string {
	for _, name := range s.namesOf(label) {
		if value := labels[model.LabelName(name)]; value != "" {
			return string(value)
		}
	}
	return ""
}

// by returns an aggregation's clause that keeps the given labels.
func (s *schema) by(labels ...string) string {
	var names []string
	for _, label := range labels {
		names = append(names, s.namesOf(label)...)
	}
	return " by (" + strings.Join(names, ",") + ") "
}

// oneOf returns a matcher for the values. For a label with several names it
// lets more through, so the caller must look at what comes back.
func (s *schema) oneOf(label string, values []string) string {
	names := s.namesOf(label)
	if len(names) > 1 {
		values = append(slices.Clip(values), "")
	}
	return anyOf(names[0], values)
}

// selector returns the metric's selector for some namespaces, or for all.
func (s *schema) selector(namespaces []string, extra ...string) string {
	matchers := slices.Concat(s.matchers, extra)
	if s.filter != "" {
		matchers = append(matchers, s.filter)
	}
	if len(namespaces) > 0 && s.subject != nodeLabel {
		matchers = append(matchers, s.oneOf(namespaceLabel, namespaces))
	}
	// The pod's own cgroup and its pause container are not containers of the spec.
	if names := s.aliases[containerLabel]; s.cAdvisor && s.subject == podLabel && len(names) == 1 {
		matchers = append(matchers, names[0]+`!=""`, names[0]+`!="POD"`)
	}
	return s.name + "{" + strings.Join(matchers, ",") + "}"
}

// selectors adds the selector for init containers. One pattern for both names
// would do, but Google's server takes exact names only.
func (s *schema) selectors(namespaces []string, extra ...string) []string {
	selector := s.selector(namespaces, extra...)
	if s.initName == "" {
		return []string{selector}
	}
	return []string{selector, s.initName + strings.TrimPrefix(selector, s.name)}
}

// summary returns an expression that applies a function, such as max, over a
// length of time and then across the series that agree in the given labels.
func (s *schema) summary(function string, namespaces []string, length model.Time, labels ...string) string {
	var terms []string
	for _, selector := range s.selectors(namespaces) {
		terms = append(terms, function+s.by(labels...)+"("+function+"_over_time("+over(selector, length)+"))")
	}
	return strings.Join(terms, " or ")
}

var (
	notInLabelName = regexp.MustCompile(`\W`)
	wordBoundary   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// targetLabelName returns the name that Prometheus gives a node's label when
// it copies it to the node's series.
func targetLabelName(key string) string { return notInLabelName.ReplaceAllString(key, "_") }

// stateLabelName returns the name that kube-state-metrics gives an object's label.
func (s *schema) stateLabelName(key string) string {
	plain := "label_" + targetLabelName(key)
	if s.has(plain) {
		return plain
	}
	return strings.ToLower(wordBoundary.ReplaceAllString(plain, "${1}_${2}"))
}

func (s *schema) stateLabelNames(keys []string) []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = s.stateLabelName(key)
	}
	return names
}

// warning returns a reason why the layout may be incomplete.
func (l layout) warning() (warning string) {
	for _, m := range surveyed {
		warning = cmp.Or(warning, l[m].warning)
	}
	return warning
}
