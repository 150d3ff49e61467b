package prometheus

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Finding is something that the server lacks. A fatal one is also the error
// that [Source.Sync] returns.
type Finding struct { //nolint:errname // Most findings are warnings.
	// Fatal means that no history can be read. Otherwise it is a warning.
	Fatal bool
	// Metric is the metric at fault.
	Metric string
	// Label is the label at fault, or empty if the metric has no series.
	Label string
	// Problem says what is wrong, and what follows from it.
	Problem string
	// Remedy says what to change.
	Remedy string
}

// Error returns the problem and its remedy.
func (f Finding) Error() string { return f.Problem + "; " + f.Remedy }

// Check looks over the whole history up to now, and returns what is missing,
// fatal findings first. An error means that the server could not be asked.
func (s *Source) Check(ctx context.Context, now time.Time) ([]Finding, error) {
	defer s.client.rest()
	history, err := s.history(now)
	if err != nil {
		return nil, err
	}
	found, err := s.survey(ctx, history)
	if err != nil {
		return nil, err
	}
	fatal, err := s.fatalFindings(ctx, found, history)
	if err != nil || !found[memoryUsage].exists() {
		return fatal, err
	}
	idle, err := s.checkNamespaces(ctx, found[memoryUsage], history)
	if err != nil {
		return nil, err
	}
	return slices.Concat(fatal, idle, s.checkClasses(found), s.checkGroups(found), checkOptional(found)), nil
}

const scrapeKubelets = "scrape /metrics/cadvisor on every kubelet"

func (s *Source) fatalFindings(ctx context.Context, found layout, history span) ([]Finding, error) {
	var findings []Finding
	for _, m := range []*metric{cpuUsage, memoryUsage, podOwner} {
		remedy, labels := scrapeKubelets, []string{namespaceLabel, podLabel, containerLabel}
		if m == podOwner {
			remedy, labels = "install kube-state-metrics and scrape it", []string{namespaceLabel, podLabel}
		}
		if !found[m].exists() {
			findings = append(findings, s.noSeries(ctx, found[m], history, remedy))
			continue
		}
		for _, label := range labels {
			if name := found[m].namesOf(label)[0]; !found[m].has(name) {
				findings = append(findings, Finding{
					Fatal: true, Metric: m.name, Label: name,
					Problem: fmt.Sprintf("%s has no %s label, only %s", m.name, name, strings.Join(found[m].names, ", ")),
					Remedy:  "keep that label when relabelling, or name the label that holds the " + label,
				})
			}
		}
		mixed, err := s.checkClusters(ctx, found[m], history)
		if err != nil {
			return nil, err
		}
		if len(mixed) > 0 {
			return append(findings, mixed...), nil
		}
	}
	return findings, nil
}

func (s *Source) noSeries(ctx context.Context, sc *schema, history span, remedy string) Finding {
	problem := fmt.Sprintf("%s has no series since %s", sc.name, utc(history.from).Format(time.RFC3339))
	// These look-ups only sharpen the remedy, so a refusal is not pursued.
	existsIn := func(selector string, during span) bool {
		names, err := s.client.listAtOnce(ctx, allNames, []string{selector}, during)
		return err == nil && len(names.found) > 0
	}
	switch {
	case sc.warning != "":
		remedy = "the server warns: " + sc.warning
	case existsIn(sc.selector(nil), span{0, history.from}):
		remedy = "it has older ones, so ask for a longer history"
	case len(sc.matchers) > 0 && existsIn(sc.name, history):
		remedy = "it has some that do not match " + strings.Join(sc.matchers, ",") + ", so correct the matcher, or " + remedy
	}
	return Finding{Fatal: true, Metric: sc.name, Problem: problem, Remedy: remedy}
}

// clusterLabel matches the names under which clusters are told apart, such as
// cluster, k8s.cluster.name and clusterID. Google's are unique only within a project.
var clusterLabel = regexp.MustCompile(`(?i)^(((exported|k8s|kube|kubernetes)[._]?)?cluster([._]?(name|id|uid))?|project_id)$`)

// checkClusters finds series of several clusters, whose workloads would merge.
func (s *Source) checkClusters(ctx context.Context, sc *schema, history span) ([]Finding, error) {
	for _, label := range sc.names {
		if !clusterLabel.MatchString(label) {
			continue
		}
		values, err := s.client.list(ctx, label, sc.selector(s.config.Namespaces), history)
		if err != nil {
			return nil, err
		}
		if clusters := values.found; len(clusters) > 1 {
			return []Finding{{
				Fatal: true, Metric: sc.name, Label: label,
				Problem: fmt.Sprintf("%s comes from %d clusters, such as %q", sc.name, len(clusters), clusters[:min(5, len(clusters))]),
				Remedy:  fmt.Sprintf("choose one with a matcher such as %s=%q", label, clusters[0]),
			}}, nil
		}
	}
	return nil, nil
}

// checkNamespaces finds the namespaces that were asked for and have no usage.
func (s *Source) checkNamespaces(ctx context.Context, usage *schema, history span) ([]Finding, error) {
	wanted := s.config.Namespaces
	if len(wanted) == 0 {
		return nil, nil
	}
	label := usage.namesOf(namespaceLabel)[0]
	seen, err := s.client.list(ctx, label, usage.selector(wanted), history)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, namespace := range wanted {
		if !slices.Contains(seen.found, namespace) {
			findings = append(findings, Finding{
				Fatal: len(seen.found) == 0, Metric: usage.name, Label: label,
				Problem: fmt.Sprintf("%s has no series in namespace %q", usage.name, namespace),
				Remedy:  "check the namespace's name",
			})
		}
	}
	return findings, nil
}

func (s *Source) checkClasses(found layout) []Finding {
	keys := s.config.Classifier.Keys()
	missing := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return found[nodeLabels].has(found[nodeLabels].stateLabelName(key)) || found[memoryUsage].has(targetLabelName(key))
	})
	if len(s.config.Classifier.Labels) == 0 {
		if len(missing) < len(keys) {
			return nil // The default keys are two forms of one label.
		}
		keys, missing = keys[:1], missing[:1]
	}
	if len(missing) == 0 {
		return nil
	}
	label := found[nodeLabels].stateLabelName(missing[0])
	effect := "nodes are classed by size"
	if len(missing) < len(keys) {
		effect = "classes are named without it"
	}
	return []Finding{{
		Metric: nodeLabels.name, Label: label,
		Problem: fmt.Sprintf("%s has no %s label, so %s", nodeLabels.name, label, effect),
		Remedy:  exportLabels("nodes", keys),
	}}
}

func (s *Source) checkGroups(found layout) []Finding {
	keys := slices.Concat(s.config.GroupBy, s.config.RoleBy)
	for _, label := range found[podLabels].stateLabelNames(keys) {
		if !found[podLabels].has(label) {
			return []Finding{{
				Metric: podLabels.name, Label: label,
				Problem: fmt.Sprintf("%s has no %s label, so no pods are grouped by it", podLabels.name, label),
				Remedy:  exportLabels("pods", keys),
			}}
		}
	}
	return nil
}

func exportLabels(resource string, keys []string) string {
	allowlist := resource + "=[" + strings.Join(keys, ",") + "]"
	return fmt.Sprintf("run kube-state-metrics with --metric-labels-allowlist=%s (in either Helm chart, kube-state-metrics.metricLabelsAllowlist: [%q])",
		allowlist, allowlist)
}

func checkOptional(found layout) []Finding {
	var findings []Finding
	if warning := found.warning(); warning != "" {
		findings = append(findings, Finding{Problem: "the server's answers are incomplete: " + warning, Remedy: "repair the store that it names"})
	}
	warn := func(m *metric, collector, effect string) {
		if !found[m].exists() {
			findings = append(findings, Finding{
				Metric:  m.name,
				Problem: m.name + " has no series, so " + effect,
				Remedy:  "keep " + collector + " in the --resources of kube-state-metrics, and do not drop the metric",
			})
		}
	}
	warn(replicaSetOwner, "replicasets", "any pods of ReplicaSets and Deployments are left out")
	warn(jobOwner, "jobs", "any pods of Jobs and CronJobs are left out")
	if len(found[memoryUsage].aliases[nodeLabel]) == 0 {
		warn(podInfo, "pods", "a pod's node may be unknown")
	}
	switch {
	case found[machineCores].exists():
	case found[nodeAllocatable].exists():
		warn(nodeCapacity, "nodes", "a node's size is taken from what is allocatable, which is less")
	default:
		warn(nodeCapacity, "nodes", "node sizes are unknown")
	}
	warn(containerRequests, "pods", "current requests are unknown")
	warn(containerLimits, "pods", "limits are unknown")
	warn(containerRestarts, "pods", "OOM kills may be missed")
	return findings
}
