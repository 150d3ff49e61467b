package recommender

// held is an answer that stays until a change pays, since each change costs a
// resize or a restart.
type held struct {
	need
	// waste sums the share of the answer that was not needed, over the periods
	// in a row in which that was more than tolerated.
	waste float32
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
		*h = held{need: want}
	case !(unneeded > tolerated):
		h.waste = 0
	case h.waste < changeCost:
		h.waste += float32(unneeded)
	default:
		*h = held{need: want}
	}
}
