package trace_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender/trace"
)

const clean = `time,workload,node_class,cpu,memory
1767603600,api,,0.25,524288
1767603600,web🙂,big,1.125,104857600
1767603900,api,,,1610612736
`

func asUTF16(order binary.AppendByteOrder, content string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + content)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func savedForms() map[string]string {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	lines := strings.SplitAfter(clean, "\n")
	return map[string]string{
		"gzip":               zipped(clean),
		"joined gzip files":  zipped(lines[0]+lines[1]) + zipped("\ufeff"+lines[0]+lines[2]+lines[3]),
		"byte order mark":    "\ufeff" + swap("time", `"time"`),
		"UTF-16":             asUTF16(binary.LittleEndian, swap(",", "\t", "\n", "\r\n")),
		"big-endian UTF-16":  asUTF16(binary.BigEndian, clean),
		"CRLF":               swap("\n", "\r\n"),
		"CR":                 swap("\n", "\r"),
		"no final line end":  strings.TrimSpace(clean),
		"tabs":               swap(",", "\t"),
		"semicolons":         swap(",", ";"),
		"decimal commas":     swap(",", ";", ".", ","),
		"quoted commas":      swap("0.25", `"0,25"`, "1.125", `"1,125"`),
		"thousands commas":   swap("524288", `"524,288"`, "104857600", `"104,857,600"`),
		"thousands points":   swap(",", ";", ".", ",", "524288", "524.288", "104857600", "104.857.600,0"),
		"thousands spaces":   swap("104857600", "104\u00a0857\u00a0600"),
		"exponents":          swap("0.25", "2.5E-01", "104857600", "1.048576e8"),
		"quantities":         swap("0.25", "250000000n", "1.125", "1125m", "524288", "512Ki", "104857600", "100 MiB", "1610612736", "1.5Gi"),
		"header spelling":    swap("time", " TIME ", "node_class", "Node Class", "cpu", "CPU"),
		"title":              "Usage, by \"time\nSorted by,time,workload\nsep=,\n\n" + clean,
		"empty rows":         swap("\n", "\n\n , ,,,\n  \n"),
		"code fence":         "```csv\n" + clean + "```\n",
		"spaces":             swap(",", " , "),
		"trailing separator": swap("\n", ",\n"),
		"unknown column":     swap("memory\n", "memory,note\n", "\n", ",\"a\nb\"\n"),
		"any row order":      lines[0] + lines[3] + lines[2] + lines[1],
	}
}

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	want := read(t, clean)
	require.Len(t, want, 3)
	for name, content := range savedForms() {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, want, read(t, content))

			var trickled recorder
			_, err := trace.Read(t.Context(), iotest.OneByteReader(strings.NewReader(content)), &trickled, trace.Options{})
			require.NoError(t, err)
			assert.Equal(t, want, trickled.events)
		})
	}
}

func TestSpellingsOfOneTimeAgree(t *testing.T) {
	for _, text := range []string{
		"1767603600", "1767603600000", "1767603600.0", "1767603600,0", "1.7676036e9", "1,767,603,600",
		"2026-01-05T09:00:00Z", "2026-01-05t09:00:00z", "2026-01-05T10:00:00+01:00", "2026-01-05T09:00:00",
		"2026-01-05 09:00:00", "2026-01-05 09:00:00.000", "2026-01-05 9:00", "2026-01-05 09:00:00 UTC",
		"2026-01-05 04:00:00-05", "2026-01-05 09:00:00 +0000 UTC", "2026/01/05 09:00:00",
		"5 Jan 2026 09:00:00", "Jan 5, 2026 9:00 AM",
	} {
		assert.Equal(t, nine(), read(t, "time;workload;cpu\n"+text+";web;1")[0].sample.Time, text)
	}
	assert.Equal(t, nine().Add(123*time.Millisecond), read(t, "time,workload,cpu\n1767603600.123,web,1")[0].sample.Time)
}

func FuzzRead(f *testing.F) {
	for _, content := range savedForms() {
		f.Add(content)
	}
	f.Add("time,workload,memory,oom_limit\n2026-01-05 09:00,a,1e999999999,1Gi\n")
	f.Fuzz(func(t *testing.T, content string) {
		var got recorder
		if _, err := trace.Read(t.Context(), strings.NewReader(content), &got, trace.Options{}); err != nil {
			require.Empty(t, got.events)
			return
		}
		require.NotEmpty(t, got.events)
		var previous time.Time
		for _, e := range got.events {
			at := e.sample.Time
			if at.IsZero() {
				at = e.kill.Time
			}
			require.False(t, at.Before(previous))
			previous = at
			require.NotEmpty(t, e.container.Workload.Name)
			for _, value := range []float64{e.sample.CPU.Value, e.sample.Memory.Value, e.kill.Limit} {
				require.True(t, value >= 0 && value <= 1<<50, value)
			}
		}
	})
}
