package report

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/podfit/podfit/recommender"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// resource lets one piece of code present both CPU and memory.
type resource int

const (
	cpu resource = iota
	memory
	resourceCount
)

func (r resource) String() string { return pick(r, "CPU", "memory") }

// key is the name in a manifest.
func (r resource) key() string { return pick(r, "cpu", "memory") }

func pick[T any](r resource, forCPU, forMemory T) T {
	if r == cpu {
		return forCPU
	}
	return forMemory
}

func (r resource) of(answer *recommender.Recommendation) *recommender.Estimate {
	return pick(r, &answer.CPU, &answer.Memory)
}

// quantity returns a value to put in a manifest, so it rounds up.
func (r resource) quantity(value float64) string {
	const floatError = 1e-8
	whole := max(0, math.Ceil(pick(r, value*1000, value/mebibyte)-floatError))
	return strconv.FormatFloat(whole, 'f', 0, 64) + pick(r, "m", "Mi")
}

// unit returns the unit that suits values up to most, and its size.
func (r resource) unit(most float64) (name string, size float64) {
	if most < pick(r, 2.0, 2*gibibyte) {
		return pick(r, "m", "Mi"), pick(r, 0.001, mebibyte)
	}
	return pick(r, " cores", "Gi"), pick(r, 1.0, gibibyte)
}

// amount returns a value to read, in the unit that suits values up to most.
func (r resource) amount(value, most float64) string {
	name, size := r.unit(most)
	if value >= 100*size {
		return plainNumber(math.Round(value/size)) + name
	}
	return plainNumber(math.Round(value/size*10)/10) + name
}

func plainNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func span(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%.0fd", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.0fh", d.Hours())
	}
	return fmt.Sprintf("%.0fmin", d.Minutes())
}

// days is span, but in days from the first.
func days(d time.Duration) string {
	if d < 24*time.Hour {
		return span(d)
	}
	return plainNumber(math.Round(d.Hours()/2.4)/10) + "d"
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// money gives USD, with cents under a hundred.
func money(usd float64) string {
	sign, format := "", "$%.2f"
	if usd <= -0.005 {
		sign = "-"
	}
	if math.Abs(usd) >= 100 {
		format = "$%.0f"
	}
	return sign + message.NewPrinter(language.English).Sprintf(format, math.Abs(usd))
}
