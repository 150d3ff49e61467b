package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/podfit/podfit/recommender"
)

// WriteYAML writes a document with a resources block for each container, and
// one more for each row that has a class, a node or a pod of its own.
func (r *Recommendations) WriteYAML(w io.Writer) error {
	var out strings.Builder
	for line := range strings.Lines(r.options.Note) {
		out.WriteString("# " + strings.TrimSpace(line) + "\n")
	}
	for _, c := range r.containers {
		rows := c.rows
		if len(c.shown()) == 1 {
			rows = rows[:1]
		}
		for _, line := range rows {
			// A chart cannot follow the clock.
			fixed := *line
			fixed.answer = line.allDay
			fixed.writeYAML(&out)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *row) writeYAML(out *strings.Builder) {
	out.WriteString("---\n")
	for _, field := range [][2]string{
		{"namespace", r.Workload.Namespace}, {"kind", r.Workload.Kind}, {"workload", r.Workload.Name}, {"container", r.Name},
		{"nodeClass", r.Node.Class}, {"node", r.Node.Name}, {"pod", r.Pod},
	} {
		// Go's escapes are among YAML's. In quotes, a name such as no or 1e3 stays text.
		if field[1] != "" {
			fmt.Fprintf(out, "%s: %s\n", field[0], strconv.Quote(field[1]))
		}
	}
	var lines []string
	requests := " {}"
	for res := range resourceCount {
		estimate, reason := res.of(&r.answer), strings.Join(r.reasonFor(res), "; ")
		switch value := nextRequest(estimate, r.current.of(res).Value); {
		case estimate.Status == recommender.StatusReady:
			requests = ""
			lines = append(lines, fmt.Sprintf("    %s: %s # %s\n", res.key(), res.quantity(value), reason))
		case estimate.Known():
			lines = append(lines, fmt.Sprintf("    # %s would be %s: %s\n", res.key(), res.quantity(estimate.Target), reason))
		default:
			lines = append(lines, fmt.Sprintf("    # %s: %s\n", res.key(), reason))
		}
	}
	fmt.Fprintf(out, "resources:\n  requests:%s\n%s", requests, strings.Join(lines, ""))
	if m := &r.answer.Memory; max(m.OOMLimit, m.StartupPeak) > m.Target {
		fmt.Fprintf(out, "  # Kills or starts call for a memory limit of at least %s, or none.\n", memory.quantity(max(m.OOMLimit, m.StartupPeak)))
	}
}

func (r *row) reasonFor(res resource) []string {
	estimate, reason := res.of(&r.answer), r.notesOn(res)
	if estimate.Known() {
		reason = slices.Insert(reason, 0, fmt.Sprintf("%s, from %s of history (%s)", driverInWords(estimate.Driver), span(estimate.History), estimate.Basis))
	}
	if now := r.currentCell(res); now != "" {
		reason = append(reason, "now "+now)
	}
	return reason
}

func driverInWords(driver recommender.Driver) string {
	switch driver {
	case recommender.DriverRise:
		return "covers a recent rise"
	case recommender.DriverRecurring:
		return "covers a load that returns"
	case recommender.DriverPercentile:
		return "the policy's percentile"
	case recommender.DriverHPA:
		return "suits the autoscaler's target"
	case recommender.DriverOOM:
		return "set by an OOM kill"
	case recommender.DriverHold:
		return "held"
	case recommender.DriverRelease:
		return "covers usage since the last release"
	default:
		return "covers usage"
	}
}
