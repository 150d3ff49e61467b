package trace

import (
	"strings"
)

// killCheck finds an oom_limit that is filled in where there was no kill. It goes by
// workload, since only those that have a limit would show it.
type killCheck map[string]*killEvidence

type killEvidence struct {
	// rows counts those that a kill is not needed to explain: all but the ones that hold
	// nothing except a kill and its limit.
	rows int
	// kills is the kills among them, and unlikely those whose row shows no memory near the limit.
	kills, unlikely suspects
}

func (k killCheck) add(r *row, text string) {
	limit := r.numbers[colOOMLimit]
	if limit > 0 && r.numbers[colCPU] == missing && r.numbers[colMemory] == missing {
		return
	}
	e := k[r.workload()]
	if e == nil {
		e = new(killEvidence)
		k[strings.Clone(r.workload())] = e
	}
	e.rows++
	if limit != missing {
		e.kills.add(colOOMLimit, text, r.line)
	}
	if limit == 0 || (limit > 0 && r.numbers[colMemory] < limit/2) {
		e.unlikely.add(colOOMLimit, text, r.line)
	}
}

// finish refuses a workload that is mostly unlikely kills, and doubts one that is mostly kills.
func (k killCheck) finish() (doubts []string, err error) {
	const cause = "means an OOM kill, yet most rows of its workload have one; " +
		"leave the cell empty where there was no kill, and name the column memory_limit if it is the container's limit"
	if found := k.first(func(e *killEvidence) *suspects { return &e.unlikely }); found != nil {
		return nil, found.blame(cause)
	}
	if found := k.first(func(e *killEvidence) *suspects { return &e.kills }); found != nil {
		doubts = append(doubts, found.doubt(cause))
	}
	return doubts, nil
}

// first returns the earliest suspects that are most of their workload's rows, or nil.
func (k killCheck) first(of func(*killEvidence) *suspects) (found *suspects) {
	// A few rows may well be a short crash loop.
	const few = 2
	for _, e := range k {
		if s := of(e); s.count > max(few, e.rows/2) && (found == nil || s.line < found.line) {
			found = s
		}
	}
	return found
}
