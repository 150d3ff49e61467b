package pool_test

import (
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/recommender/pool"
)

func Example() {
	scaler, err := pool.New(pool.Config{Min: 2, Max: 14, Cooldown: 5 * time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	for _, demand := range []pool.Demand{
		{Workers: 2, Queued: 50},
		{Workers: 14, Running: 3},
		{Workers: 14, Running: 3, Blocked: 10},
	} {
		decision, err := scaler.Decide(now, demand)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(now.Format("15:04"), decision.Workers, decision.Reason)
		now = now.Add(3 * time.Minute)
	}
	// Output:
	// 09:00 14 max
	// 09:03 14 cooldown
	// 09:06 3 demand
}
