// Package trace reads usage files and feeds them to a recommender.
//
// A trace is CSV with a header, plain or gzip. The columns time and workload
// are required, with at least one of cpu, memory and oom_limit. The columns
// namespace, kind, pod, container, node, node_class, node_family, node_cpu,
// node_memory, cpu_request, memory_request, cpu_limit, memory_limit, memory_rss, uptime,
// revision and whole_run are optional, and any other is ignored.
//
// Files are taken as people save them, with rows in any order. What could mean
// two things is refused, and so is a column that the rest of its rows show to
// be in another unit. A row is at most 1 MiB long, a revision 4096 bytes, a name
// 253, and a number or a time 64.
package trace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/podfit/podfit/recommender"
)

// Options adjusts [Read]. The zero value works.
type Options struct {
	// Name stands for the input in errors. Empty means "trace".
	Name string
	// Now, unless zero, makes a time over an hour past it an error that wraps
	// [recommender.ErrFutureTime].
	Now time.Time
	// Classifier says which node labels the column node_class stands for, so
	// that its classes are those that other sources find with the same one.
	Classifier recommender.Classifier
	// OnRequests, unless nil, is called in time order for each row that has a
	// cpu_request, in cores, or a memory_request, in bytes.
	OnRequests func(c recommender.Container, at time.Time, cpu, memory recommender.Reading)
	// OnProgress, unless nil, is called every few thousand rows. Delivered is
	// zero until all of the rows have been checked.
	OnProgress func(checked, delivered int)
}

// Stats describes a trace that has been read.
type Stats struct {
	// Rows counts the rows of data.
	Rows int
	// Conflicts counts the rows that give another usage for the same pod,
	// container and time as a row delivered before them.
	Conflicts int
	// NodeConflicts counts the rows that name no pod and are on another node
	// than a row of the same container and time delivered before them. Each node
	// is then taken to run one pod, which gets the node's name.
	NodeConflicts int
	// First and Last are the oldest and the newest time.
	First, Last time.Time
	// IgnoredColumns is the names in the header that mean nothing to Read.
	IgnoredColumns []string
	// Doubts describes values that were read as written, yet may mean something else.
	Doubts []string
}

// progressRows is how many rows pass between looks at the context.
const progressRows = 4096

// Read checks all of r, then gives its samples and OOM kills to into, oldest
// first. Rows of equal time come by name and then by falling usage, so the
// order of the rows in r never matters.
//
// Bad input is found before anything is delivered, and the error names the
// line and the cause. An error from into ends the delivery. Memory stays within
// some tens of MiB: a long trace, sorted or not, waits in a file in [os.TempDir].
func Read(ctx context.Context, r io.Reader, into recommender.Observer, opts Options) (Stats, error) {
	rows := &sorter{batchSize: batchSize}
	defer rows.close()
	labelled := opts.Classifier.Node("", func(key string) string { return key }, 0, 0)
	pass := reading{opts: opts, rows: rows, into: into, classLabels: labelled.ClassLabels}
	err := pass.check(ctx, r)
	if err == nil {
		err = pass.deliver(ctx)
	}
	if err != nil {
		return Stats{}, fmt.Errorf("%s: %w", cmp.Or(opts.Name, "trace"), err)
	}
	return pass.stats, nil
}

// reading is one call of Read.
type reading struct {
	opts  Options
	rows  *sorter
	into  recommender.Observer
	stats Stats
	// classLabels goes with each class that the trace names.
	classLabels string
}

func (p *reading) check(ctx context.Context, r io.Reader) error {
	table, err := openTable(r)
	if err != nil {
		return err
	}
	p.stats.IgnoredColumns = table.header.ignored
	parser := newParser(table.header, p.opts.Now)
	for {
		cells, line, err := table.next()
		if errors.Is(err, io.EOF) {
			p.stats.Doubts, err = parser.finish()
			return err
		}
		if err != nil {
			return err
		}
		parsed, err := parser.parse(cells, line)
		if err != nil && table.header.repeats(cells) {
			continue
		}
		if err != nil {
			return table.blame(atLine(line, err))
		}
		if err := p.rows.add(parsed); err != nil {
			return err
		}
		if err := p.progress(ctx, p.stats.Rows, 0); err != nil {
			return err
		}
		p.stats.Rows++
	}
}

// deliver stays a row behind, since the next one shows whether a row needs a pod's name.
func (p *reading) deliver(ctx context.Context) error {
	var held row
	delivered, besideOthers := 0, false
	release := func() error {
		if err := p.observe(&held, besideOthers); err != nil {
			return atLine(held.line, err)
		}
		delivered++
		return p.progress(ctx, p.stats.Rows, delivered)
	}
	err := p.rows.each(func(next *row) (err error) {
		switch {
		case held.line == 0:
			p.stats.First, held = next.at(), *next
			return nil
		case next.conflictsWith(&held):
			p.stats.Conflicts++
		case next.lacksPodBeside(&held):
			p.stats.NodeConflicts++
			besideOthers = true
		}
		err = release()
		besideOthers = besideOthers && (next.lacksPodBeside(&held) || (next.unixNano == held.unixNano && next.names == held.names))
		held = *next
		return err
	})
	if err != nil {
		return err
	}
	p.stats.Last = held.at()
	return release()
}

// observe takes the node for the pod of a row that names none, and has rows of other nodes beside it.
func (p *reading) observe(r *row, besideOthers bool) error {
	container, at, sample := r.container(p.classLabels), r.at(), r.sample()
	if besideOthers {
		container.Pod = cmp.Or(container.Node.Name, container.Node.Class)
	}
	if sample.CPU.Valid || sample.Memory.Valid {
		if err := p.into.Observe(container, sample); err != nil {
			return err
		}
	}
	if limit := r.reading(colOOMLimit); limit.Valid {
		if err := p.into.ObserveOOM(container, recommender.OOMKill{Time: at, Limit: limit.Value}); err != nil {
			return err
		}
	}
	cpu, memory := r.reading(colCPURequest), r.reading(colMemoryRequest)
	if p.opts.OnRequests != nil && (cpu.Valid || memory.Valid) {
		p.opts.OnRequests(container, at, cpu, memory)
	}
	return nil
}

func (p *reading) progress(ctx context.Context, checked, delivered int) error {
	if cmp.Or(delivered, checked)%progressRows != 0 {
		return nil
	}
	if p.opts.OnProgress != nil {
		p.opts.OnProgress(checked, delivered)
	}
	return ctx.Err()
}

func atLine(line int, err error) error {
	return fmt.Errorf("line %d: %w", line, err)
}
