package recommender

// held is an answer that stays until a change pays, since each change costs a
// resize or a restart.
type held struct {
	need
	// waste sums the share of the answer that was not needed, over the periods
	// in a row in which that was more than tolerated.
	waste float32
	// latest is the need that was last considered, which has none of the steps.
	latest float64
}

// An answer comes down once its waste reaches changeCost:
//
//	share not needed  10%    15%    25%    50%
//	lowered after     never  2.5 h  1.5 h  1 h
const (
	tolerated  = 0.1
	changeCost = 0.5
)

func (h *held) reconsider(n need, p *profile) {
	want := need{n.value * p.headroom, n.driver}
	switch unneeded := 1 - want.value/h.value; {
	case n.value > h.value:
		want.value = max(want.value, h.value*p.leastStep)
		h.need, h.waste = want, 0
	case !(unneeded > tolerated):
		h.waste = 0
	case h.waste < changeCost:
		h.waste += float32(unneeded)
	default:
		h.need, h.waste = want, 0
	}
	h.latest = n.value
}
