package estimate

// Hysteresis is an answer that stays until a change pays, since each
// change costs a resize or a restart.
type Hysteresis struct {
	Need
	// Latest is the need that was last considered, which has none of the steps.
	Latest float64
	// Waste sums the share of the answer that was not needed, over the periods
	// in a row in which that was more than tolerated.
	Waste float32
	// Backoff is how many times the cost of a change has been doubled.
	Backoff uint8
	// Cut is true if the last change was a fall.
	Cut bool
}

// An answer comes down once its waste reaches changeCost:
//
//	share not needed  10%    15%    25%    50%
//	lowered after     never  2.5 h  1.5 h  1 h
//
// A cut that has to be undone makes the next one wait longer, and each cut wins a
// little of that back. So a need that swings comes to rest at its top.
const (
	tolerated  = 0.1
	changeCost = 0.5
	// undoneBackoff is what an undone cut adds to Backoff.
	undoneBackoff = 3
	// MaxBackoff bounds [Hysteresis.Backoff].
	MaxBackoff = 8
)

func (h *Hysteresis) reconsider(p *Profile, n Need) {
	want := Need{n.Value * p.Headroom, n.Driver}
	switch unneeded := 1 - want.Value/h.Value; {
	case n.Value > h.Value:
		want.Value = max(want.Value, h.Value*p.LeastStep)
		if h.Cut {
			h.Backoff = min(h.Backoff+undoneBackoff, MaxBackoff)
		}
		h.Need, h.Waste, h.Cut = want, 0, false
	case !(unneeded > tolerated):
		h.Driver, h.Waste = n.Driver, 0
	case h.Waste < changeCost*float32(int(1)<<h.Backoff):
		h.Waste += float32(unneeded)
	default:
		h.Need, h.Waste, h.Cut = want, 0, true
		h.Backoff = max(h.Backoff, 1) - 1
	}
	h.Latest = n.Value
}

// restartHysteresis takes the need as it is now, after a change to the whole history.
func (t *Track) restartHysteresis(p *Profile) {
	t.Hysteresis = Hysteresis{}
	t.Hysteresis.reconsider(p, t.need(p))
}

// answer is the held answer, raised if the present is above it. It changes nothing.
func (t *Track) answer(p *Profile) Need {
	h := t.Hysteresis
	if h.Value == 0 {
		h.reconsider(p, t.need(p))
	}
	if present := t.present(p); present > h.Value {
		h.reconsider(p, Need{present, Rise})
	}
	return h.Need
}
