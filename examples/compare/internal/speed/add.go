package speed

import (
	"context"
	"fmt"
	"math"

	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/recommender/model"

	"github.com/podfit/podfit/histogram"
)

// histogramAccuracy is the one that the recommender uses.
const histogramAccuracy = 0.02

// add feeds one container's CPU to one histogram, a minute apart.
func (b *bench) add(ctx context.Context) (figure, error) {
	theirs := model.NewAggregateContainerState().AggregateCPUUsage
	ours, err := histogram.New(histogramAccuracy, model.DefaultCPUHistogramDecayHalfLife)
	if err != nil {
		return figure{}, err
	}
	f, minute := newFleet(1, 0), 0
	f.workloads[0].cores = 0.5
	day := make([]usage, minutesPerDay)

	return timeRounds(b.Rounds, func(watch *stopwatch) error {
		for range max(1, b.Workloads/10) {
			for i := range day {
				minute++
				day[i] = f.sample(0, minute)
			}
			err := watch.race(ctx, len(day), func() error {
				for i := range day {
					theirs.AddSample(day[i].cores, 1, day[i].at)
				}
				return nil
			}, func() error {
				for i := range day {
					if err := ours.Add(day[i].cores, 1, day[i].at); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		want := theirs.Percentile(0.9)
		if got, _ := ours.Quantile(0.9); math.Abs(got-want) > 0.1*want {
			return fmt.Errorf("the 90th percentiles disagree: %g from VPA, %g from podfit", want, got)
		}
		return nil
	})
}
