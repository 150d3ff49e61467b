package ablate

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/podfit/podfit/recommender/replay"
)

// WriteTable lists under each rule the figures that move by a twentieth or more without it.
func (r Report) WriteTable(w io.Writer) error {
	var text strings.Builder
	for i := 1; i < len(r.Runs); i++ {
		lines := r.Runs[i].changesFrom(&r.Runs[0])
		if len(lines) == 0 {
			lines = []string{"nothing moves"}
		}
		fmt.Fprintf(&text, "Without %s\n  %s\n", r.Runs[i].Without, strings.Join(lines, "\n  "))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// figure is one with every rule and one without. A move of less than least is noise.
type figure struct {
	name, format         string
	with, without, least float64
}

func (r *Run) changesFrom(all *Run) (lines []string) {
	add := func(subject string, figures ...figure) {
		var moved []string
		for _, f := range figures {
			if move := math.Abs(f.without - f.with); move > 0 && move >= max(f.with/20, f.least) {
				moved = append(moved, fmt.Sprintf("%s "+f.format+" -> "+f.format, f.name, f.with, f.without))
			}
		}
		if len(moved) > 0 {
			lines = append(lines, subject+": "+strings.Join(moved, ", "))
		}
	}
	score := func(subject string, with, without replay.Figures) {
		add(subject,
			figure{"reserved", "%.2f", with.Reserved, without.Reserved, 0},
			figure{"over", "%.2f%%", 100 * with.Over, 100 * without.Over, 0.05},
			figure{"changes", "%.2f", with.Changes, without.Changes, 0.05})
	}
	for i, without := range r.Traces {
		with := &all.Traces[i]
		score(with.Name+", CPU", with.CPU, without.CPU)
		score(with.Name+", memory", with.Memory, without.Memory)
		score(with.Name+", a new class's memory", with.Cold, without.Cold)
	}
	const mi = 1 << 20
	for i, without := range r.Scenarios {
		with := &all.Scenarios[i]
		add("scenario "+with.Name,
			figure{"failures", "%.0f", float64(with.Failures), float64(without.Failures), 1},
			figure{"unserved", "%.2f%%", 100 * with.CPUUnserved, 100 * without.CPUUnserved, 0.02},
			figure{"cores", "%.2f", with.CPUReserved, without.CPUReserved, 0.01},
			figure{"memory", "%.0fMi", with.MemoryReserved / mi, without.MemoryReserved / mi, 1},
			figure{"highest limit", "%.0fMi", with.HighestMemoryLimit / mi, without.HighestMemoryLimit / mi, 1},
			figure{"resizes", "%.0f", float64(with.Resizes), float64(without.Resizes), 4},
			figure{"warnings", "%.0f", float64(with.Warnings), float64(without.Warnings), 1})
	}
	return lines
}
