package trace

import (
	"fmt"
)

const (
	// leastMemory is more than nearly all values in MiB or GiB and most in KiB,
	// and less than nearly all containers use.
	leastMemory     = 1 << 20
	leastNodeMemory = 128 << 20
	pageSize        = 4 << 10
	// mostNodeCores is above the largest machine, and no more than two cores in millicores.
	mostNodeCores = 2000
	// mostCores is above even a whole service that is traced as one container.
	mostCores = 1e6
	// manyCores is rare as a container's cores, and common as its millicores.
	manyCores = 32
	// Usage may overshoot its CPU limit, or date from before a cut. Millicores that
	// are read as cores pass these multiples of it at 0.4% and 2% of the limit.
	oddOverLimit, impossibleOverLimit = 4, 20
)

// unitCheck finds a column that is in another unit than cores or bytes. It
// judges whole columns: one wrong row is for the recommender to get over.
type unitCheck [colUptime]unitEvidence

// unitEvidence is about one column's values above zero.
type unitEvidence struct {
	values int
	// sized counts the values whose row gives the node's capacity.
	sized                 int
	impossible, aboveNode suspects
	// largest is that of the impossible values.
	largest float64
	// odd values are possible, if only just.
	odd suspects
	// limited counts the values of CPU whose row gives a cpu_limit.
	limited                   int
	aboveLimit, farAboveLimit suspects
	// exact counts the values with a fraction or a unit.
	exact int
}

func (u *unitCheck) add(r *row, col column, text string) {
	e, value, bare := &u[col], r.numbers[col], isDigit(text[len(text)-1])
	e.values++
	if bare && isImpossible(col, value) {
		e.impossible.add(col, text, r.line)
		e.largest = max(e.largest, value)
	}
	if limit := r.numbers[colCPULimit]; limit > 0 && (col == colCPU || col == colCPURequest) {
		e.limited++
		if bare && value > limit*oddOverLimit {
			e.aboveLimit.add(col, text, r.line)
		}
		if bare && value > limit*impossibleOverLimit {
			e.farAboveLimit.add(col, text, r.line)
		}
	}
	// A limit may be above the node's capacity.
	capacity := float64(missing)
	switch col {
	case colCPU, colCPURequest:
		capacity = r.numbers[colNodeCPU]
	case colMemory, colMemoryRequest:
		capacity = r.numbers[colNodeMemory]
	default:
	}
	if capacity > 0 {
		e.sized++
		if value > capacity {
			e.aboveNode.add(col, text, r.line)
		}
	}
	if !bare || value != float64(int64(value)) {
		e.exact++
	}
	if col.inBytes() && value < pageSize || col.inCores() && col != colNodeCPU && value > manyCores && capacity <= 0 {
		e.odd.add(col, text, r.line)
	}
}

func isImpossible(col column, value float64) bool {
	switch {
	case col == colNodeCPU:
		return value >= mostNodeCores
	case col == colNodeMemory:
		return value < leastNodeMemory
	case col.inCores():
		return value >= mostCores
	}
	return value < leastMemory
}

// finish looks at the node's columns first, since the others are held against them.
func (u *unitCheck) finish() error {
	for col := colNodeMemory; col >= 0; col-- {
		switch e := &u[col]; {
		case e.impossible.count*10 > e.values*9:
			return e.impossible.blame(e.likelyUnit(col))
		case e.aboveNode.count*2 > e.sized && col.inCores():
			return e.aboveNode.blame("is more than node_cpu, as on most rows; if it is in millicores, write it like 250m")
		case e.aboveNode.count*2 > e.sized:
			return e.aboveNode.blame("is more than node_memory, as on most rows; give both their unit, like 300Mi and 16Gi")
		case e.farAboveLimit.count*2 > e.limited:
			return e.farAboveLimit.blame(fmt.Sprintf("is over %d times cpu_limit, as on most rows; if the column is in millicores, write it like %sm",
				impossibleOverLimit, e.farAboveLimit.text))
		}
	}
	return nil
}

func (e *unitEvidence) likelyUnit(col column) string {
	// A node has some GiB, and a container some MiB.
	scale := e.largest
	if col == colNodeMemory {
		scale /= 128
	}
	fault, unit, suffix := "too few bytes", "KiB", "Ki"
	switch {
	case col == colNodeCPU:
		fault, unit, suffix = "too many cores", "millicores", "m"
	case col.inCores():
		fault, unit, suffix = "too many cores", "nanocores", "n"
	case scale <= 16:
		unit, suffix = "GiB", "Gi"
	case scale <= 16<<10:
		unit, suffix = "MiB", "Mi"
	}
	return fmt.Sprintf("is %s, as on nearly all rows; if the column is in %s, write it like %s", fault, unit, e.impossible.text+suffix)
}

func (u *unitCheck) doubts() (doubts []string) {
	for col := range colUptime {
		switch e := &u[col]; {
		case col.inBytes() && e.odd.count > 0:
			doubts = append(doubts, e.odd.doubt("is read as bytes, and is less than one page; if it is in MiB, write it like 300Mi"))
		case e.aboveLimit.count > 0:
			doubts = append(doubts, e.aboveLimit.doubt("is read as cores, and is far above cpu_limit; if it is in millicores, write it like 250m"))
		case e.exact == 0 && e.odd.count*2 > e.values:
			doubts = append(doubts, e.odd.doubt("is read as cores; if it is in millicores, write it like 250m"))
		}
	}
	return doubts
}
