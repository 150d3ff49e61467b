package recommender

import (
	"math"
	"slices"
	"time"
)

type profile struct {
	least, unit                             float64
	halfLife                                time.Duration
	price, margin, volatility, youth        float64
	recurringMargin, riseMargin, peakMargin float64
	times, peakDays                         float64
	headroom, fall, patience                float64
	classTrust, nodeTrust                   float64
}

var profiles = [resourceCount]profile{
	cpu: {least: 0.001, unit: 1000, halfLife: 48 * time.Hour, price: 15, margin: 1.1, volatility: 0.05, youth: 1,
		recurringMargin: 1.05, riseMargin: 1.2, times: 4, headroom: 1.05, fall: 0.85, patience: 6, classTrust: 24, nodeTrust: 48},
	memory: {least: 4 << 20, unit: 1, halfLife: 72 * time.Hour, price: 8, margin: 1.07, volatility: 0.2, youth: 1,
		recurringMargin: 1.05, riseMargin: 1.1, peakMargin: 1.03, peakDays: 2, times: 3, headroom: 1.03, fall: 0.85, patience: 6, classTrust: 24, nodeTrust: 48},
}

type need struct {
	value  float64
	driver Driver
}

func (n *need) atLeast(value float64, driver Driver) {
	if value > n.value {
		*n = need{value, driver}
	}
}

func (t *track) need(res resourceKind) need {
	p := &profiles[res]
	var mean, square float64
	for value, share := range t.values.Descending() {
		mean += value * share
		square += value * value * share
	}
	level, least, above := 0.0, math.Inf(1), 0.0
	for value, share := range t.values.Descending() {
		if cost := math.Log(value) + p.price*above; cost < least {
			level, least = value, cost
		}
		if above += share; above > 0.5 {
			break
		}
	}
	spread := min(1, math.Sqrt(max(0, square-mean*mean))/mean)
	n := need{level * (p.margin + p.volatility*spread + p.youth/(4+float64(t.periods))), DriverUsage}
	n.atLeast(t.days.recurring(int(p.times))*p.recurringMargin, DriverRecurring)
	n.atLeast(float64(slices.Min(t.recent[:]))*p.riseMargin, DriverRise)
	n.atLeast(t.peakFloor(res), DriverRise)
	return n
}

func (t *track) peakFloor(res resourceKind) float64 {
	p := &profiles[res]
	return t.days.highest(int32(p.peakDays)) * p.peakMargin
}

type held struct {
	need
	below uint32
}

func (h *held) reconsider(n need, p *profile) {
	want := n.value * p.headroom
	switch {
	case n.value > h.value:
		*h = held{need: need{max(want, h.value*1.105), n.driver}}
	case want > h.value*p.fall:
		h.below = 0
	case h.below < uint32(p.patience):
		h.below++
	default:
		*h = held{need: need{want, n.driver}}
	}
}

func (t *track) answer(res resourceKind) need {
	h := t.held
	if h.value == 0 {
		h.reconsider(t.need(res), &profiles[res])
	} else if peak := t.peakFloor(res); peak > h.value {
		h.reconsider(need{peak, DriverRise}, &profiles[res])
	}
	return h.need
}
