package replay_test

import (
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

// Try a policy, the median plus 20%, on a week of a service that is busy for
// three hours a day. A Scorer is an Observer, so a trace can feed it too.
func Example() {
	policy := recommender.Policy{CPU: recommender.ResourcePolicy{Percentile: 50, MarginPercent: 20}}
	r, err := recommender.New(recommender.Config{Policy: policy})
	if err != nil {
		log.Fatal(err)
	}
	scorer := replay.NewScorer(replay.Adapt(r), replay.Options{})

	web := recommender.Container{Workload: recommender.Workload{Name: "web"}}
	start := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	for at := start; at.Before(start.AddDate(0, 0, 7)); at = at.Add(5 * time.Minute) {
		cores := 0.5
		if at.Hour() >= 9 && at.Hour() < 12 {
			cores = 2
		}
		if err := scorer.Observe(web, recommender.Sample{Time: at, CPU: recommender.Measured(cores)}); err != nil {
			log.Fatal(err)
		}
	}

	result, err := scorer.Finish()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f%% of %d samples were above the request\n", 100*result.CPU.Over, result.CPU.Samples)
	// Output: 12.5% of 1440 samples were above the request
}
