package estimate

// Held is the hysteresis: an answer that stays until a change pays, since each
// change costs a resize or a restart.
type Held struct {
	Need
	// Waste sums the share of the answer that was not needed, over the periods
	// in a row in which that was more than tolerated.
	Waste float32
	// Latest is the need that was last considered, which has none of the steps.
	Latest float64
}

// An answer comes down once its waste reaches changeCost:
//
//	share not needed  10%    15%    25%    50%
//	lowered after     never  2.5 h  1.5 h  1 h
const (
	tolerated  = 0.1
	changeCost = 0.5
)

func (h *Held) reconsider(p *Profile, n Need) {
	want := Need{n.Value * p.Headroom, n.Driver}
	switch unneeded := 1 - want.Value/h.Value; {
	case n.Value > h.Value:
		want.Value = max(want.Value, h.Value*p.LeastStep)
		h.Need, h.Waste = want, 0
	case !(unneeded > tolerated):
		h.Waste = 0
	case h.Waste < changeCost:
		h.Waste += float32(unneeded)
	default:
		h.Need, h.Waste = want, 0
	}
	h.Latest = n.Value
}

// restartHold takes the need as it is now, after a change to the whole history.
func (t *Track) restartHold(p *Profile) {
	t.Held = Held{}
	t.Held.reconsider(p, t.need(p))
}

// answer is the held answer, raised if the present is above it. It changes nothing.
func (t *Track) answer(p *Profile) Need {
	h := t.Held
	if h.Value == 0 {
		h.reconsider(p, t.need(p))
	}
	present := t.RecentPeak(p)
	if !p.ByPeaks {
		present = t.Live.latestMean()
	}
	// The widest margin is tried first, to spare most answers a look at the days.
	if present*burstMargin(1) <= h.Value {
		return h.Need
	}
	present *= burstMargin(t.Days.variation())
	if present > h.Value {
		h.reconsider(p, Need{present, Rise})
	}
	return h.Need
}
