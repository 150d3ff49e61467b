package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/podfit/podfit/recommender"
)

// WriteYAML writes a document with a resources block for each row of the table.
func (r *Recommendations) WriteYAML(w io.Writer) error {
	var out strings.Builder
	for line := range strings.Lines(r.options.Note) {
		out.WriteString("# " + strings.TrimSpace(line) + "\n")
	}
	for _, c := range r.byName() {
		for _, line := range c.shown() {
			line.writeYAML(&out)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// writeYAML gives what stays too, since the block takes the place of another.
func (r *row) writeYAML(out *strings.Builder) {
	out.WriteString("---\n")
	r.writeComments(out)
	for _, field := range [][2]string{
		{"namespace", r.Workload.Namespace}, {"kind", r.Workload.Kind}, {"workload", r.Workload.Name}, {"container", r.Name},
		{"nodeClass", r.Node.Class}, {"node", r.Node.Name}, {"pod", r.Pod},
	} {
		// Go's escapes are among YAML's. In quotes, a name such as no or 1e3 stays text.
		if field[1] != "" {
			fmt.Fprintf(out, "%s: %s\n", field[0], strconv.Quote(field[1]))
		}
	}
	var requests, limits []string
	for res := range resourceCount {
		if request := r.today.request(res); request > 0 {
			requests = append(requests, fmt.Sprintf("%s: %s # %s", res.key(), res.manifest(request), r.origin(res)))
		}
		if limit := r.today.limit(res); limit > 0 {
			limits = append(limits, res.key()+": "+res.manifest(limit))
		}
	}
	out.WriteString("resources:\n")
	if len(requests) == 0 {
		out.WriteString("  requests: {}\n")
	}
	writeBlock(out, "  ", "requests", requests)
	writeBlock(out, "  ", "limits", limits)
	if m := &r.answer.Memory; r.today.limit(memory) == 0 && max(m.OOMLimit, m.StartupPeak) > m.Target {
		fmt.Fprintf(out, "  # Kills or starts call for a memory limit of at least %s, or none.\n", memory.quantity(max(m.OOMLimit, m.StartupPeak)))
	}
}

func (r *row) writeComments(out *strings.Builder) {
	for _, note := range r.notes() {
		out.WriteString("# " + Printable(note) + "\n")
	}
}

func writeBlock(out *strings.Builder, indent, key string, lines []string) {
	if len(lines) > 0 {
		out.WriteString(indent + key + ":\n")
	}
	for _, line := range lines {
		out.WriteString(indent + "  " + line + "\n")
	}
}

// origin says in words where a request comes from.
func (r *row) origin(res resource) string {
	var words []string
	switch e := res.of(&r.answer); {
	case r.today.request(res) > r.allDay.request(res):
		words = append(words, "will be "+res.quantity(r.allDay.request(res))+" once there is enough history")
	case r.today.request(res) == r.template.request(res):
		return "unchanged"
	default:
		words = append(words, fmt.Sprintf("%s, from %s of history (%s)", cmp.Or(driverInWords[e.Driver], "covers usage"), days(r.observedFor()), e.Basis))
	}
	if now := r.currentCell(res); now != "" {
		words = append(words, "now "+now)
	}
	return strings.Join(words, "; ")
}

var driverInWords = map[recommender.Driver]string{
	recommender.DriverRise:       "covers a recent rise",
	recommender.DriverRecurring:  "covers the peaks that recur",
	recommender.DriverPercentile: "the policy's percentile",
	recommender.DriverHPA:        "suits the autoscaler's target",
	recommender.DriverRuns:       "covers the job's runs",
	recommender.DriverOOM:        "set by an OOM kill",
	recommender.DriverHold:       "held",
	recommender.DriverRelease:    "covers usage since the last release",
}
