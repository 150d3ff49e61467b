package promtest

import (
	"bufio"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Labels is a series' labels, without its name.
type Labels map[string]string

// With returns a copy with more labels. An empty value removes a label.
func (l Labels) With(more Labels) Labels {
	all := Labels{}
	maps.Copy(all, l)
	maps.Copy(all, more)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	return all
}

// Values gives a series' value at each time.
type Values func(time.Time) float64

// Constant returns values that never change.
func Constant(value float64) Values { return func(time.Time) float64 { return value } }

// Series has a point at From, and then Every so often up to and including To.
type Series struct {
	Name     string
	Labels   Labels
	From, To time.Time
	Every    time.Duration
	Values   Values
	// Counter makes Values the rate per second of a counter that starts at zero.
	Counter bool
}

// Points returns a series of the given values.
func Points(name string, labels Labels, from time.Time, every time.Duration, values ...float64) Series {
	return Series{
		Name: name, Labels: labels, From: from, To: from.Add(every * time.Duration(len(values)-1)), Every: every,
		Values: func(t time.Time) float64 { return values[t.Sub(from)/every] },
	}
}

// Without returns the series of all but the named metrics.
func Without(series []Series, names ...string) []Series {
	return slices.DeleteFunc(slices.Clone(series), func(s Series) bool { return slices.Contains(names, s.Name) })
}

// next returns the point at From. total is a counter's running sum.
func (s *Series) next(total *float64) float64 {
	value := s.Values(s.From)
	if s.Counter {
		value, *total = *total, *total+value*s.Every.Seconds()
	}
	return value
}

// backfill writes blocks from a few days at a time, which bounds the file that
// promtool reads.
func backfill(tb testing.TB, promtool string, series []Series, data string) {
	tb.Helper()
	unwritten, totals := slices.Clone(series), make([]float64, len(series))
	for {
		var end time.Time
		for _, s := range unwritten {
			if until := s.From.Add(72 * time.Hour); !s.From.After(s.To) && (end.IsZero() || until.Before(end)) {
				end = until
			}
		}
		if end.IsZero() {
			return
		}
		file, err := os.Create(data + ".txt")
		require.NoError(tb, err)
		text := bufio.NewWriterSize(file, 1<<16)
		for i := range unwritten {
			unwritten[i].writeUntil(text, end, &totals[i])
		}
		_, _ = text.WriteString("# EOF\n") // Flush reports any error.
		require.NoError(tb, text.Flush())
		require.NoError(tb, file.Close())
		output, err := exec.CommandContext(tb.Context(), promtool, "tsdb", "create-blocks-from", "openmetrics",
			"--max-block-duration=2400h", file.Name(), data).CombinedOutput()
		require.NoError(tb, err, "%s", output)
	}
}

// writeUntil writes the points before end as OpenMetrics, and moves From past them.
func (s *Series) writeUntil(text *bufio.Writer, end time.Time, total *float64) {
	var labels []string
	for name, value := range s.Labels {
		labels = append(labels, name+"="+strconv.Quote(value))
	}
	line := []byte(s.Name + "{" + strings.Join(labels, ",") + "} ")
	for prefix := len(line); s.From.Before(end) && !s.From.After(s.To); s.From = s.From.Add(s.Every) {
		line = append(strconv.AppendFloat(line[:prefix], s.next(total), 'f', -1, 64), ' ')
		line = append(strconv.AppendFloat(line, float64(s.From.UnixMilli())/1000, 'f', -1, 64), '\n')
		_, _ = text.Write(line)
	}
}
