package main

import (
	"time"

	"github.com/podfit/podfit/recommender"
)

// longestLead is how far the newest sample may lie past all others and still give the answers their time.
const longestLead = 24 * time.Hour

// clock tells the present from the times of samples, one of which may be wrong.
type clock struct {
	// Newest is the time of the newest sample, and Container is whose it is.
	Newest    time.Time `json:"newest"`
	Container string    `json:"container"`
	// Confirmed is the time of the newest sample apart from that one.
	Confirmed time.Time `json:"confirmed"`
}

// clockOf makes do with the last sample of each container.
func clockOf(series []recommender.Series) (c clock) {
	for _, s := range series {
		if s.Level == recommender.LevelWorkload {
			c.observe(&s.Container, s.LastSeen)
		}
	}
	return c
}

func (c *clock) observe(of *recommender.Container, at time.Time) {
	switch {
	case at.After(c.Newest):
		c.Newest, c.Container, c.Confirmed = at.UTC(), of.String(), c.Newest
	case at.After(c.Confirmed) && (at.Before(c.Newest) || of.String() != c.Container):
		c.Confirmed = at.UTC()
	}
}

// catchUp trusts history that came in another way than sample by sample. History keeps milliseconds.
func (c *clock) catchUp(newest time.Time) {
	if newest.Sub(c.Newest) > time.Millisecond {
		*c = clock{Newest: newest.UTC(), Confirmed: newest.UTC()}
	}
}

// present is the time against which a workload is idle or has ended.
func (c *clock) present() time.Time {
	if c.Confirmed.IsZero() {
		return c.Newest
	}
	return c.Confirmed
}

// asOf is the time of the answers.
func (c *clock) asOf() time.Time {
	if c.Newest.Sub(c.present()) > longestLead {
		return c.present()
	}
	return c.Newest
}
