package trace

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender"
)

// missing stands for an empty cell among a row's numbers.
const missing = -1

// row is one checked line of a trace.
type row struct {
	unixNano int64
	// names is the columns from colNamespace to colNodeFamily, each ended by a NUL.
	names    string
	revision string
	numbers  [numberCount]float64
	line     int
}

// compare orders rows by content alone. Of two rows for one pod and time the
// larger is first, because a recommender counts only the first.
func (r *row) compare(other *row) int {
	if order := cmp.Compare(r.unixNano, other.unixNano); order != 0 {
		return order
	}
	if order := strings.Compare(r.names, other.names); order != 0 {
		return order
	}
	return cmp.Or(slices.Compare(other.numbers[:], r.numbers[:]), strings.Compare(r.revision, other.revision))
}

func (r *row) conflictsWith(other *row) bool {
	differs := func(col column) bool {
		return r.numbers[col] != other.numbers[col] && r.numbers[col] != missing && other.numbers[col] != missing
	}
	return r.unixNano == other.unixNano && r.names == other.names && (differs(colCPU) || differs(colMemory))
}

// lacksPodBeside reports whether only a pod's name could tell r from other,
// which is of the same container and time on another node.
func (r *row) lacksPodBeside(other *row) bool {
	// A row without a pod has an empty name, which is quick to rule out.
	if r.unixNano != other.unixNano || !strings.Contains(r.names, "\x00\x00") {
		return false
	}
	mine, theirs := r.splitNames(), other.splitNames()
	return mine[colPod] == "" && slices.Equal(mine[:colNode], theirs[:colNode]) && mine != theirs
}

// workload returns the start of names that holds the namespace, the kind and the workload.
func (r *row) workload() string {
	end := 0
	for range colPod - colNamespace {
		end += strings.IndexByte(r.names[end:], 0) + 1
	}
	return r.names[:end]
}

func (r *row) at() time.Time { return time.Unix(0, r.unixNano).UTC() }

func (r *row) reading(col column) recommender.Reading {
	if r.numbers[col] == missing {
		return recommender.Reading{}
	}
	return recommender.Measured(r.numbers[col])
}

func (r *row) sample() recommender.Sample {
	return recommender.Sample{
		Time: r.at(), CPU: r.reading(colCPU), Memory: r.reading(colMemory), RSS: r.reading(colRSS),
		CPURequest: r.reading(colCPURequest).Value, MemoryRequest: r.reading(colMemoryRequest).Value,
		CPULimit: r.reading(colCPULimit).Value, MemoryLimit: r.reading(colMemoryLimit).Value,
		Uptime:   time.Duration(r.reading(colUptime).Value * float64(time.Second)),
		Revision: r.revision, WholeRun: r.numbers[colWholeRun] == 1,
	}
}

func (r *row) splitNames() (names [colRevision]string) {
	col, start := colNamespace, 0
	for i := range len(r.names) {
		if r.names[i] == 0 {
			names[col], col, start = r.names[start:i], col+1, i+1
		}
	}
	return names
}

func (r *row) container(classLabels string) recommender.Container {
	names := r.splitNames()
	node := recommender.Node{Name: names[colNode], Class: names[colNodeClass], ClassLabels: classLabels, CPU: r.reading(colNodeCPU).Value, Memory: r.reading(colNodeMemory).Value}
	if node.Class == "" {
		node = recommender.Classifier{}.Node(node.Name, nil, node.CPU, node.Memory)
	}
	node.Family = names[colNodeFamily]
	return recommender.Container{
		Workload: recommender.NewWorkload(names[colNamespace], "", names[colKind], names[colWorkload]),
		Name:     names[colContainer],
		Pod:      names[colPod],
		Node:     node,
	}
}

// appendTo adds the row's temporary form: its length in two bytes, then time,
// line, two bytes that mark the numbers present, those numbers, the size of the
// names, the names and the revision.
func (r *row) appendTo(b []byte) []byte {
	start := len(b)
	b = binary.LittleEndian.AppendUint64(append(b, 0, 0), uint64(r.unixNano))
	b = binary.AppendUvarint(b, uint64(r.line))
	present := len(b)
	b = append(b, 0, 0)
	for col, number := range r.numbers {
		if number != missing {
			b[present+col/8] |= 1 << (col % 8)
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(number))
		}
	}
	b = binary.LittleEndian.AppendUint16(b, uint16(len(r.names)))
	b = append(append(b, r.names...), r.revision...)
	binary.LittleEndian.PutUint16(b[start:], uint16(len(b)-start))
	return b
}

// decode is the reverse of appendTo.
func (r *row) decode(b []byte) {
	r.unixNano, b = int64(binary.LittleEndian.Uint64(b[2:])), b[10:]
	line, size := binary.Uvarint(b)
	present := binary.LittleEndian.Uint16(b[size:])
	r.line, b = int(line), b[size+2:]
	for col := range r.numbers {
		r.numbers[col] = missing
		if present&(1<<col) != 0 {
			r.numbers[col], b = math.Float64frombits(binary.LittleEndian.Uint64(b)), b[8:]
		}
	}
	text, split := string(b[2:]), binary.LittleEndian.Uint16(b)
	r.names, r.revision = text[:split], text[split:]
}
