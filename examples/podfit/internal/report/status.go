package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Statuses is what the controller has written on each workload.
type Statuses struct {
	Workloads []status `json:"workloads"`
}

type status struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Workload  string `json:"workload"`
	// Ready means that there is enough history to lower its requests.
	Ready bool `json:"ready"`
	workloadstatus.Status
}

// NewStatuses puts the workloads with warnings first, and those that have not opted in last.
func NewStatuses(workloads []dump.Workload) Statuses {
	all := make([]status, len(workloads))
	for i, w := range workloads {
		all[i] = newStatus(w)
	}
	rank := func(s *status) int {
		return slices.Index([]bool{len(s.Warnings) > 0, s.Mode != sizer.ModeOff, true}, true)
	}
	slices.SortStableFunc(all, func(a, b status) int { return rank(&a) - rank(&b) })
	return Statuses{all}
}

func newStatus(w dump.Workload) status {
	s, template := status{Namespace: w.Key.Namespace, Kind: w.Key.Kind, Workload: w.Key.Name}, w.Template()
	// Without a mode of its own, a workload may have one from its namespace or the cluster's policy.
	mode := sizer.Mode(cmp.Or(template.Object.Annotations[sizer.ModeAnnotation], template.Pod.Annotations[sizer.ModeAnnotation]))
	text := template.Object.Annotations[workloadstatus.Annotation]
	switch err := s.decode(text); {
	case mode == sizer.ModeOff, mode == "" && text == "": // A status may have been left behind.
		s.describeTemplate(sizer.ModeOff, &template)
	case text == "":
		s.describeTemplate(mode, &template)
		s.warn("NoStatus", "the controller has written no status; see that it runs, that the workload has a pod, and that the mode is spelt right")
	case err != nil:
		s.describeTemplate(mode, &template)
		s.warn("NoStatus", fmt.Sprintf("its %s cannot be read: %v", workloadstatus.Annotation, err))
	case mode != "" && s.Mode != mode:
		s.warn("ModeDiffers", fmt.Sprintf("its mode is set to %s, which the controller has not taken up", mode))
	}
	s.Ready = s.ReadyAt.IsZero() && s.hasTargets()
	return s
}

// longExponent finds a value such as 1e-999999999, which the parser of quantities would take hours over.
var longExponent = regexp.MustCompile(`:[\s"]*[+-]?[\d.]+[eE][+-]?\d{3,}\s*["},]`)

func (s *status) decode(text string) error {
	if longExponent.MatchString(text) {
		return errors.New("it has a number that is too long")
	}
	return json.Unmarshal([]byte(text), &s.Status)
}

func (s *status) warn(kind sizer.WarningKind, message string) {
	s.Warnings = append(s.Warnings, workloadstatus.PodWarning{Warning: sizer.Warning{Kind: kind, Message: message}})
}

// describeTemplate stands in for a status, with what the object itself tells.
func (s *status) describeTemplate(mode sizer.Mode, t *sizer.Template) {
	var containers []sizer.ContainerStatus
	for c, role := range podspec.Containers(&t.Pod.Spec) {
		requested := func(name corev1.ResourceName) sizer.ResourceStatus {
			status := sizer.ResourceStatus{State: recommender.StatusNoData.String()}
			if amount, found := podspec.WithDefaults(c.Resources, nil).Requests[name]; found {
				status.Template = &amount
			}
			return status
		}
		if role != podspec.Init {
			containers = append(containers, sizer.ContainerStatus{Name: c.Name, CPU: requested(corev1.ResourceCPU), Memory: requested(corev1.ResourceMemory)})
		}
	}
	none := corev1.ResourceList{}
	s.Status = workloadstatus.Status{
		Mode: mode, Template: none, Requested: none, Recommended: none, Saved: none,
		Targets: []workloadstatus.ClassTargets{{Containers: containers}},
	}
}

// hasTargets reports whether some target is ready, and none waits for history.
func (s *status) hasTargets() bool {
	var states []string
	for _, class := range s.Targets {
		for _, c := range class.Containers {
			states = append(states, c.CPU.State, c.Memory.State)
		}
	}
	return slices.Contains(states, recommender.StatusReady.String()) && !slices.Contains(states, recommender.StatusInsufficient.String())
}

// WriteJSON writes a row for each workload.
func (s Statuses) WriteJSON(w io.Writer) error { return writeJSON(w, s) }

// WriteTable writes a row for each container and class of node, with the workload's warnings beside its rows.
func (s Statuses) WriteTable(w io.Writer) error {
	if len(s.Workloads) == 0 {
		return nil
	}
	g := grid{Columns: []column{
		{Title: "Namespace"}, {Title: "Workload"}, {Title: "Mode"}, {"Pods", true}, {Title: "Ready"}, {Title: "Node class"}, {Title: "Container"},
		{"CPU template", true}, {"Current", true}, {"Target", true}, {"Memory template", true}, {"Current", true}, {"Target", true}, {Title: "Warnings and notes"},
	}}
	optedIn := 0
	for i := range s.Workloads {
		if s.Workloads[i].Mode != sizer.ModeOff {
			optedIn++
		}
		g.addGroup(s.Workloads[i].head(), s.Workloads[i].sizes(), s.Workloads[i].notes())
	}
	_, err := fmt.Fprintf(w, "%s\nOpted in: %d of %s. Sizes are the requests of one pod.\n", g.tidy(), optedIn, count(len(s.Workloads), "workload"))
	return err
}

func (s *status) sizes() (sizes [][]string) {
	for _, class := range s.Targets {
		if len(s.Targets) == 1 {
			class.Class = ""
		}
		for _, c := range class.Containers {
			sizes = append(sizes, slices.Concat([]string{joinWords(" ", class.Role, class.Class), c.Name}, statusCells(&c.CPU), statusCells(&c.Memory)))
		}
	}
	return sizes
}

func (s *status) notes() (notes []string) {
	for _, w := range s.Warnings {
		notes = append(notes, joinWords(": ", string(w.Kind), w.Container, w.Message))
	}
	for res := range resourceCount {
		if s.Ready && s.staysAboveTargets(res) {
			notes = append(notes, "new pods keep the template's "+res.String()+" request, as for a QoS class or a limit, so its target saves nothing")
		}
	}
	return notes
}

// staysAboveTargets reports whether some container needs less than its template, and yet new pods get all of it.
func (s *status) staysAboveTargets(res resource) bool {
	recommended, known := s.Recommended[res.inSpec().Name()]
	if !known || s.Pods == 0 || !recommended.Equal(s.Template[res.inSpec().Name()]) {
		return false
	}
	for _, class := range s.Targets {
		for _, c := range class.Containers {
			if r := pick(res, c.CPU, c.Memory); r.Upper != nil && r.Template != nil && r.Upper.Cmp(*r.Template) < 0 {
				return true
			}
		}
	}
	return false
}

func (s *status) head() []string {
	mode, pods, ready := string(s.Mode), strconv.Itoa(s.Pods), "not yet"
	if s.Paused {
		mode += " (paused)"
	}
	switch {
	case s.Updated.IsZero() && s.Pods == 0:
		pods, ready = "", ""
	case s.Ready:
		ready = "yes"
	case !s.ReadyAt.IsZero():
		ready = "about " + stamp(s.ReadyAt.Time)
	}
	return []string{s.Namespace, s.Kind + "/" + s.Workload, mode, pods, ready}
}

func statusCells(r *sizer.ResourceStatus) (cells []string) {
	for _, amount := range []*apiresource.Quantity{r.Template, r.Request, r.Target} {
		if amount == nil {
			cells = append(cells, "-")
		} else {
			cells = append(cells, amount.String())
		}
	}
	return cells
}
