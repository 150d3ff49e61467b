package trace

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/podfit/podfit/recommender"
)

// verdict is how well a value suits the rest of its row.
type verdict int

const (
	plausible verdict = iota
	// unusual is a value that few containers have, in a row that does not vouch for it.
	unusual
	// tiny is an unusual value that only the smallest containers have, so a whole column does not.
	tiny
	// doubtful is one that its row speaks against.
	doubtful
	impossible
	verdictCount
)

// scale is the sizes that one kind of column has.
type scale struct {
	// direction is 1 where a forgotten unit makes a number too large, and -1 where too small.
	direction float64
	// A bare number past usual is rare. One past possible needs its row to vouch for it.
	usual, possible float64
	// tolerance is the factor by which a bare number may be past its request and limit.
	tolerance float64
	// typical helps to choose among the suffixes where the row cannot.
	typical  float64
	base     string
	suffixes []suffix
}

type suffix struct {
	text, name string
	factor     float64
}

const (
	// nodeSlack allows for a measurement that overshoots a busy node, as a recommender does.
	nodeSlack = 1.25
	// A request or a limit vouches for a number within this factor of it.
	near = 4
	// pageSize is the least memory that a container can use.
	pageSize = 4 << 10
	// farAbove times its request and limit makes usage doubtful, in whatever unit it is written.
	farAbove = 256
)

var (
	coreSuffixes = []suffix{{"m", "millicores", 1e-3}, {"u", "microcores", 1e-6}, {"n", "nanocores", 1e-9}}
	byteSuffixes = []suffix{{"Ki", "KiB", 1 << 10}, {"Mi", "MiB", 1 << 20}, {"Gi", "GiB", 1 << 30}}

	// A whole service may be traced as one container, with thousands of cores. Above 32
	// times its request, a number is nearer to that request as millicores.
	containerCores = scale{direction: 1, usual: 20, possible: 1e6, tolerance: 32, typical: 0.25, base: "cores", suffixes: coreSuffixes}
	containerBytes = scale{direction: -1, usual: 16 << 20, possible: 1 << 20, tolerance: 256, typical: 256 << 20, base: "bytes", suffixes: byteSuffixes}
	nodeCores      = scale{direction: 1, usual: 1999, possible: 1999, typical: 16, base: "cores", suffixes: coreSuffixes}
	nodeBytes      = scale{direction: -1, usual: 128 << 20, possible: 128 << 20, typical: 32 << 30, base: "bytes", suffixes: byteSuffixes}
)

// past reports whether a value lies beyond a bound, on the side of a forgotten unit.
func (s *scale) past(value, bound float64) bool { return (value-bound)*s.direction > 0 }

// yardsticks is what one column is judged by.
type yardsticks struct {
	*scale
	// declared is the container's own sizes. node holds the node's capacity, unless
	// the column may exceed that, as a limit may.
	declared, node []column
}

var judgedBy = [colUptime]yardsticks{
	colCPU:           {&containerCores, []column{colCPURequest, colCPULimit}, []column{colNodeCPU}},
	colCPURequest:    {&containerCores, []column{colCPULimit}, []column{colNodeCPU}},
	colCPULimit:      {scale: &containerCores},
	colNodeCPU:       {scale: &nodeCores},
	colMemory:        {&containerBytes, []column{colMemoryRequest, colMemoryLimit}, []column{colNodeMemory}},
	colRSS:           {&containerBytes, []column{colMemoryRequest, colMemoryLimit}, []column{colNodeMemory}},
	colOOMLimit:      {scale: &containerBytes, declared: []column{colMemoryRequest, colMemoryLimit}},
	colMemoryRequest: {scale: &containerBytes, node: []column{colNodeMemory}},
	colMemoryLimit:   {scale: &containerBytes},
	colNodeMemory:    {scale: &nodeBytes},
}

// judgement is a verdict and its ground: another column of the row, or the column itself for none.
type judgement struct {
	verdict
	ground column
	// expected is about what the value should have been.
	expected float64
}

// judge looks at one value above zero. sound has the row's values that were not found impossible.
func judge(col column, value float64, bare bool, sound *[colUptime]float64) judgement {
	by := &judgedBy[col]
	least, most := col, col
	for _, other := range by.declared {
		if sound[other] > 0 && (least == col || sound[other] < sound[least]) {
			least = other
		}
		if sound[other] > sound[most] {
			most = other
		}
	}
	nearest, expected := most, cmp.Or(sound[least], by.typical)
	if by.direction < 0 {
		nearest = least
	}
	pastDeclared := func(factor float64) bool {
		return bare && nearest != col && by.past(value, sound[nearest]*math.Pow(factor, by.direction))
	}
	// Much CPU beside a small request is rare at any size, whereas little memory beside a large one is not.
	rare, burst := bare && by.past(value, by.usual), by.direction > 0 && pastDeclared(near)
	for _, node := range by.node {
		if sound[node] > 0 && value > sound[node]*nodeSlack {
			return judgement{impossible, node, expected}
		}
		if sound[node] > 0 && by.direction > 0 {
			rare, burst = false, false // The node vouches for a number that seemed too large.
		}
	}
	switch {
	case pastDeclared(by.tolerance) && rare:
		return judgement{impossible, nearest, expected}
	case pastDeclared(by.tolerance):
		return judgement{doubtful, nearest, expected}
	case most != col && value > sound[most]*farAbove:
		return judgement{doubtful, most, expected}
	case burst || (rare && pastDeclared(near)):
		return judgement{unusual, nearest, expected}
	case nearest != col || !rare:
		return judgement{}
	case by.scale == &containerBytes && value >= pageSize && value < by.possible:
		return judgement{tiny, col, expected}
	case by.past(value, by.possible):
		return judgement{impossible, col, expected}
	}
	return judgement{unusual, col, expected}
}

// unitCheck finds the columns that are in another unit than cores or bytes. It refuses
// only whole columns: one wrong row is for the recommender to get over.
type unitCheck [colUptime]columnCheck

type columnCheck struct {
	values int
	found  [verdictCount]findings
}

// mostly returns the commonest of some verdicts if, together, they are those of most values.
func (c *columnCheck) mostly(verdicts ...verdict) (commonest *findings, ok bool) {
	count := 0
	for _, v := range verdicts {
		if count += c.found[v].count; commonest == nil || c.found[v].count > commonest.count {
			commonest = &c.found[v]
		}
	}
	return commonest, count*2 > c.values
}

// findings is the values of one column that got one verdict.
type findings struct {
	suspects
	// The first has this ground, and was above it or not.
	ground      column
	above, bare bool
	// logRatios sums the logarithms of what was expected over what was written.
	logRatios float64
}

// add judges a row's node first, then its limits, requests and usage, each by those before.
func (u *unitCheck) add(r *row, cell func(column) string) {
	var sound [colUptime]float64
	for col := colNodeMemory; col >= 0; col-- {
		value := r.numbers[col]
		if value <= 0 {
			continue
		}
		text := cell(col)
		bare := isDigit(text[len(text)-1])
		j := judge(col, value, bare, &sound)
		u[col].values++
		if j.verdict != plausible {
			f := &u[col].found[j.verdict]
			if f.add(col, text, r.line); f.count == 1 {
				f.ground, f.above, f.bare = j.ground, value > sound[j.ground], bare
			}
			f.logRatios += math.Log(j.expected / value)
		}
		if j.verdict != impossible {
			sound[col] = value
		}
	}
}

// finish names every column that is impossible on most rows.
func (u *unitCheck) finish() error {
	var faults []string
	line := 0
	for col := range u {
		if f, ok := u[col].mostly(impossible, tiny); ok {
			faults = append(faults, fmt.Sprintf("%s %q %s, as on most rows; %s", f.col, f.text, f.fault(), f.remedy()))
			line = cmp.Or(line, f.line)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return atLine(line, fmt.Errorf("%w: %s", recommender.ErrInvalidValue, strings.Join(faults, ". Also, ")))
}

func (u *unitCheck) doubts() (doubts []string) {
	for col := range u {
		f, ok := u[col].mostly(unusual, tiny)
		for _, v := range []verdict{doubtful, impossible} {
			if u[col].found[v].count > 0 {
				f, ok = &u[col].found[v], true
			}
		}
		if ok {
			doubts = append(doubts, f.doubt(fmt.Sprintf("is read as written, yet %s; %s", f.fault(), f.remedy())))
		}
	}
	return doubts
}

func (f *findings) fault() string {
	switch by := &judgedBy[f.col]; {
	case f.ground == f.col && by.direction > 0:
		return "is very many " + by.base
	case f.ground == f.col:
		return "is very few " + by.base
	case f.above:
		return fmt.Sprintf("is far above its %s", f.ground)
	}
	return fmt.Sprintf("is far below its %s", f.ground)
}

// remedy names the suffix that brings the values nearest to what was expected.
func (f *findings) remedy() string {
	by := &judgedBy[f.col]
	if !f.bare || (f.ground != f.col && f.above != (by.direction > 0)) {
		return fmt.Sprintf("check the units of both %s and %s", f.col, f.ground)
	}
	distance := func(s suffix) float64 { return math.Abs(math.Log(s.factor) - f.logRatios/float64(f.count)) }
	likely := by.suffixes[0]
	for _, s := range by.suffixes {
		if distance(s) < distance(likely) {
			likely = s
		}
	}
	remedy := fmt.Sprintf("if the column is in %s, write it like %s%s", likely.name, f.text, likely.text)
	if f.col == colCPU {
		remedy += ", and if it is a counter of CPU seconds, export its rate"
	}
	return remedy
}
