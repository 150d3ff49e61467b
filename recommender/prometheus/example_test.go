package prometheus_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/storage/bolt"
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
		fmt.Println(series.Container, series.Container.Node.Class, r.Recommend(series.Container))
	}
}

// The recommender saves the watermark with its history, so a restart costs no backfill.
func ExampleSource_CatchUp() {
	ctx := context.Background()
	store, err := bolt.Open("state.db", bolt.Options{})
	if err != nil {
		log.Fatal(err)
	}
	r, err := recommender.New(recommender.Config{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	source, err := prometheus.New(prometheus.Config{URL: "http://localhost:9090", Matcher: `cluster="eu-1"`})
	if err != nil {
		log.Fatal(err)
	}
	if err := r.Load(ctx); err != nil {
		log.Fatal(err)
	}
	_, err = source.CatchUp(ctx, time.Now(), r)
	if err := errors.Join(err, r.Save(ctx), store.Close()); err != nil {
		log.Fatal(err)
	}
}
