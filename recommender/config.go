package recommender

import (
	"cmp"
	"fmt"
	"time"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/storage"
)

// DefaultRetention is what a zero [Config.Retention] means.
const DefaultRetention = 30 * 24 * time.Hour

// Config sets up a [Recommender]. The zero value works.
type Config struct {
	// Store is where Save and Load keep history. Nil means nowhere.
	Store storage.Store
	// Policy is for every workload. Those of [Recommender.SetPolicy] are laid over it.
	Policy Policy
	// Now is the caller's clock, used only to refuse times over an hour ahead
	// of it. Nil means that any time is taken.
	Now func() time.Time
	// SaveInterval is the time between Start's saves, and Follow's loads. Zero means a minute.
	SaveInterval time.Duration
	// StoreTimeout bounds each load and save of Start and Follow. Zero means 30 seconds.
	StoreTimeout time.Duration
	// OnError hears of the errors that Start and Follow carry on after. It may be nil.
	OnError func(error)
	// Owns says which workloads are this recommender's, where several share a store. It
	// loads no others, and ignores their samples. Nil means all. It must not call the recommender.
	Owns func(Workload) bool
	// CPUHalfLife and MemoryHalfLife are how soon a sample's weight in a histogram halves,
	// a minute or more. Zero means 40 hours, and 5 days. Stored history takes on a new one as it loads.
	CPUHalfLife, MemoryHalfLife time.Duration
	// Retention is how long Expire keeps an idle workload or class. Zero means 30 days.
	Retention time.Duration
	// NodeRetention is how long Expire keeps an idle node, and the note of what
	// time an idle pod has covered. Zero means 3 days, or Retention if that is less.
	NodeRetention time.Duration
	// MaxSeries caps the number of workload, class and node levels, over all
	// containers. One takes 1 to 4 KB of memory. Zero means 1,000,000.
	MaxSeries int
}

func (c Config) withDefaults() (Config, error) {
	if min(c.SaveInterval, c.StoreTimeout, c.Retention, c.NodeRetention) < 0 || c.MaxSeries < 0 {
		return c, fmt.Errorf("%w: a duration or MaxSeries in Config is negative", ErrInvalidValue)
	}
	for _, halfLife := range []time.Duration{c.CPUHalfLife, c.MemoryHalfLife} {
		if halfLife != 0 && halfLife < time.Minute {
			return c, fmt.Errorf("%w: the half life %v is under a minute", ErrInvalidValue, halfLife)
		}
	}
	c.SaveInterval = cmp.Or(c.SaveInterval, time.Minute)
	c.StoreTimeout = cmp.Or(c.StoreTimeout, 30*time.Second)
	c.Retention = cmp.Or(c.Retention, DefaultRetention)
	c.NodeRetention = cmp.Or(c.NodeRetention, min(3*24*time.Hour, c.Retention))
	c.MaxSeries = cmp.Or(c.MaxSeries, 1_000_000)
	return c, nil
}

func (c Config) profiles() estimate.Profiles {
	profiles := estimate.DefaultProfiles()
	for res, halfLife := range [...]time.Duration{estimate.CPU: c.CPUHalfLife, estimate.Memory: c.MemoryHalfLife} {
		profiles[res].HalfLife = cmp.Or(halfLife, profiles[res].HalfLife)
	}
	return profiles
}
