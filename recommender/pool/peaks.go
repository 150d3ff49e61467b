package pool

import "time"

// peaks is the maximum over a sliding window: sizes in falling order, each with
// the last time that it was wanted. So it never has more entries than workers.
type peaks []peak

type peak struct {
	at      time.Time
	workers int
}

func (p *peaks) add(at time.Time, workers int) {
	kept := *p
	if len(kept) > 0 && at.Before(kept[len(kept)-1].at) {
		at = kept[len(kept)-1].at // a clock that steps back must not cut a cooldown short
	}
	for len(kept) > 0 && kept[len(kept)-1].workers <= workers {
		kept = kept[:len(kept)-1]
	}
	kept = append(kept, peak{at, workers})
	*p = kept
}

// since returns the most after the given time, or else the latest.
func (p *peaks) since(start time.Time) int {
	for len(*p) > 1 && !(*p)[0].at.After(start) {
		*p = (*p)[1:]
	}
	return (*p)[0].workers
}
