package replay

import (
	"cmp"
	"fmt"
	"time"

	"github.com/podfit/podfit/recommender"
)

// maxValue is the recommender's own bound. It keeps every sum finite.
const maxValue = 1 << 50

// event is a sample, or else an OOM kill.
type event struct {
	container *recommender.Container
	sample    recommender.Sample
	kill      *recommender.OOMKill
}

func (e *event) showTo(o recommender.Observer) error {
	if e.kill != nil {
		if err := o.ObserveOOM(*e.container, *e.kill); err != nil {
			return fmt.Errorf("replaying the OOM kill of %s at %s: %w", e.container, stamp(e.kill.Time), err)
		}
	} else if err := o.Observe(*e.container, e.sample); err != nil {
		return fmt.Errorf("replaying the sample of %s at %s: %w", e.container, stamp(e.sample.Time), err)
	}
	return nil
}

func checkReadings(cpu, memory recommender.Reading) error {
	return cmp.Or(checkReading("cpu", cpu), checkReading("memory", memory))
}

func checkReading(name string, r recommender.Reading) error {
	if r.Valid && !(r.Value >= 0 && r.Value <= maxValue) {
		return fmt.Errorf("%w: %s is %v", recommender.ErrInvalidValue, name, r.Value)
	}
	return nil
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
