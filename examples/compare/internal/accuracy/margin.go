package accuracy

import (
	"math"
	"time"

	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"

	"github.com/podfit/podfit/examples/compare/internal/rival"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

// vpaTape is VPA's answers without a margin, in the order asked. A margin is
// the last step of VPA's estimate, so any margin can be scored from one run.
type vpaTape struct {
	history *history
	answers []replay.Targets
}

func recordVPA(h *history) (*vpaTape, error) {
	tape := &vpaTape{history: h}
	_, err := h.replay(rival.NewVPA(0), replay.Options{OnDecision: func(d replay.Decision) error {
		tape.answers = append(tape.answers, replay.Targets{CPU: d.CPU.Target, Memory: d.Memory.Target})
		return nil
	}})
	return tape, err
}

func (t *vpaTape) score(cpuMargin, memoryMargin float64) (replay.Result, error) {
	return t.history.replay(&playback{answers: t.answers, cpuMargin: cpuMargin, memoryMargin: memoryMargin}, replay.Options{})
}

type playback struct {
	answers                 []replay.Targets
	cpuMargin, memoryMargin float64
}

func (*playback) Observe(recommender.Container, recommender.Sample) error     { return nil }
func (*playback) ObserveOOM(recommender.Container, recommender.OOMKill) error { return nil }

func (p *playback) Targets(recommender.Container, time.Time) replay.Targets {
	answer := p.answers[0]
	p.answers = p.answers[1:]
	answer.CPU.Value = model.CoresFromCPUAmount(withMargin(answer.CPU.Value*1000, p.cpuMargin))
	answer.Memory.Value = model.BytesFromMemoryAmount(withMargin(answer.Memory.Value, p.memoryMargin))
	return answer
}

// withMargin rounds to whole millicores or bytes as VPA does. VPA takes a
// negative margin for zero; here it lowers the answer.
func withMargin(amount, margin float64) model.ResourceAmount {
	base := math.Round(amount)
	return model.ResourceAmount(base + math.Trunc(base*margin))
}

// The margins searched for equal risk, and the relative precision of 1 + margin.
const (
	leastMargin, mostMargin = -0.5, 10.0
	marginPrecision         = 0.0005
)

// EqualRisk compares one resource with VPA at the least margin at which VPA is
// over no more often than podfit.
type EqualRisk struct {
	Margin float64        `json:"vpaMargin"`
	VPA    replay.Figures `json:"vpa"`
	// Saving is the share by which podfit reserves less; negative if it reserves more.
	Saving float64 `json:"saving"`
}

// equalRisk bisects for both resources in the same replays. A result is nil
// where the margin lies outside the range searched.
func (t *vpaTape) equalRisk(podfit replay.Score) (cpu, memory *EqualRisk, err error) {
	cpuSearch, memorySearch := newBisection(podfit.CPU), newBisection(podfit.Memory)
	for !cpuSearch.done() || !memorySearch.done() {
		result, err := t.score(cpuSearch.middle(), memorySearch.middle())
		if err != nil {
			return nil, nil, err
		}
		cpuSearch.narrow(result.CPU)
		memorySearch.narrow(result.Memory)
	}
	return cpuSearch.result(), memorySearch.result(), nil
}

type bisection struct {
	podfit      replay.Figures
	risky, safe float64        // margins at which VPA is over more often, and not
	atSafe      replay.Figures // VPA's figures at safe
}

func newBisection(podfit replay.Figures) *bisection {
	return &bisection{podfit: podfit, risky: leastMargin, safe: mostMargin}
}

func (b *bisection) middle() float64 { return math.Sqrt((1+b.risky)*(1+b.safe)) - 1 }
func (b *bisection) done() bool      { return (1+b.safe)/(1+b.risky) <= 1+marginPrecision }

func (b *bisection) narrow(vpa replay.Figures) {
	if vpa.Over > b.podfit.Over {
		b.risky = b.middle()
	} else {
		b.safe, b.atSafe = b.middle(), vpa
	}
}

func (b *bisection) result() *EqualRisk {
	if b.risky == leastMargin || b.atSafe.Reserved == 0 {
		return nil
	}
	return &EqualRisk{Margin: b.safe, VPA: b.atSafe, Saving: 1 - b.podfit.Reserved/b.atSafe.Reserved}
}
