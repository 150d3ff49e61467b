package prometheus_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

// This example needs a Prometheus, so go test only compiles it.
func Example() {
	ctx, now := context.Background(), time.Now()
	r, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	source, err := prometheus.New(prometheus.Config{URL: "http://localhost:9090"})
	if err != nil {
		log.Fatal(err)
	}
	findings, err := source.Check(ctx, now)
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range findings {
		log.Print(finding)
	}
	result, err := source.Sync(ctx, now, r) // Call it again to catch up.
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Samples, "samples")
	for _, series := range r.Series() {
		fmt.Println(series.Container, series.Container.Node.Class, r.Recommend(series.Container).Memory.Target)
	}
}

// A watermark that was saved with the recommender's state spares the backfill after a restart.
func ExampleSource_SetWatermark() {
	source, err := prometheus.New(prometheus.Config{URL: "http://localhost:9090", Matcher: `cluster="eu-1"`})
	if err != nil {
		log.Fatal(err)
	}
	source.SetWatermark(time.Date(2026, 3, 2, 9, 7, 0, 0, time.UTC))
	fmt.Println("the next Sync starts at", source.Watermark())
	// Output: the next Sync starts at 2026-03-02 09:05:00 +0000 UTC
}
