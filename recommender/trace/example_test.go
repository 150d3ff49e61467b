package trace_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
)

func ExampleRead() {
	const usage = `Time;Workload;CPU;Memory
2026-01-05 09:10:00;web;0,3;210Mi
2026-01-05 09:00:00;web;0,25;200Mi
2026-01-05 09:05:00;web;280m;205Mi
`
	r, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	stats, err := trace.Read(context.Background(), strings.NewReader(usage), r, trace.Options{Name: "usage.csv"})
	if err != nil {
		log.Fatal(err)
	}
	web := r.Recommend(recommender.Container{Workload: recommender.Workload{Name: "web"}})
	fmt.Println(stats.Rows, "rows over", stats.Last.Sub(stats.First))
	fmt.Println("covers the peak:", web.Memory.Target >= 210<<20)
	// Output:
	// 3 rows over 10m0s
	// covers the peak: true
}
