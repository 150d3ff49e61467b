package estimate

// Hysteresis is an answer that stays until a change pays, since each
// change costs a resize or a restart.
type Hysteresis struct {
	Need
	// Latest is the need that was last considered, which has none of the steps.
	Latest float64
}

// tolerated is the share of an answer that may go unneeded before it comes down.
const tolerated = 0.1

// follow returns the value to hold after a need. It changes nothing.
func (t *Track) follow(p *Profile, need float64) float64 {
	held := t.Hysteresis.Value
	switch {
	case need < held*(1-tolerated):
		return need
	case need > held*(1+accuracy):
		return max(need, held*p.LeastStep)
	}
	return held
}

// reconsider takes the need as it is now.
func (t *Track) reconsider(p *Profile) {
	n := t.need(p)
	t.Hysteresis = Hysteresis{Need{t.follow(p, n.Value), n.Driver}, n.Value}
}

// restartHysteresis is for a change to the whole history.
func (t *Track) restartHysteresis(p *Profile) {
	t.Hysteresis = Hysteresis{}
	t.reconsider(p)
}

// age counts periods. A young history finds new highs all the time, and the steps that those
// cause would stay for good. So the answer starts anew after a day, and after a week.
func (t *Track) age(p *Profile, periods uint32) {
	before := t.Periods
	t.Periods += periods
	for _, mark := range [...]uint32{dayPeriods, weekDays * dayPeriods} {
		if before < mark && t.Periods >= mark {
			t.restartHysteresis(p)
		}
	}
}

// held is the held answer, raised if the present is above it. It changes nothing.
func (t *Track) held(p *Profile) Need {
	n := t.Hysteresis.Need
	if n.Value == 0 {
		return t.need(p)
	}
	if present := t.present(p) * Margin; present > n.Value {
		n.AtLeast(t.follow(p, present), Rise)
	}
	return n
}

// answer adds the margin for a young history. That is never held, so it leaves the answer with the first day.
func (t *Track) answer(p *Profile) Need {
	n := t.held(p)
	n.Value *= 1 + p.WarmUpMargin*t.WarmUp()
	return n
}
