package recommender_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/bolt"
)

func Example() {
	rec, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	web := recommender.Container{Workload: recommender.Workload{Namespace: "shop", Kind: "Deployment", Name: "web"}, Name: "app", Pod: "web-1"}
	for hour := range 7 * 24 {
		at := time.Date(2026, time.January, 5, hour, 0, 0, 0, time.UTC)
		if err := rec.Observe(web, recommender.Sample{Time: at, Window: time.Hour, Memory: recommender.Measured(300 << 20)}); err != nil {
			log.Fatal(err)
		}
	}
	// It has 1Gi now, and keeps that until a week has shown that less will do.
	fmt.Printf("request %.0fMi\n", rec.Recommend(web).Memory.Request(1<<30)/(1<<20))
	// Output: request 330Mi
}

// An agent that has run on three sizes of node is sized for one that does not exist yet.
func ExampleRecommender_Recommend() {
	rec, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	agent := func(cores, gib float64) recommender.Container {
		return recommender.Container{
			Workload: recommender.Workload{Namespace: "kube-system", Kind: "DaemonSet", Name: "logs"},
			Pod:      fmt.Sprint("logs-", cores),
			Node:     recommender.Node{CPU: cores, Memory: gib * (1 << 30)},
		}
	}
	start := time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	for minute := range 24 * 60 {
		for _, c := range []recommender.Container{agent(2, 16), agent(8, 16), agent(32, 64)} {
			used := recommender.Measured((50 + 10*c.Node.CPU) * (1 << 20))
			if err := rec.Observe(c, recommender.Sample{Time: start.Add(time.Duration(minute) * time.Minute), Memory: used}); err != nil {
				log.Fatal(err)
			}
		}
	}
	for _, c := range []recommender.Container{agent(2, 16), agent(32, 64), agent(96, 192)} {
		fmt.Println(c.Node.CPU, "cores:", rec.Recommend(c).Memory)
	}
	// Output:
	// 2 cores: 77Mi (class, usage, raise only)
	// 32 cores: 407Mi (class, usage, raise only)
	// 96 cores: 1223Mi (trend-cores, usage, raise only)
}

func ExampleRecommender_Start() {
	folder, err := os.MkdirTemp("", "podfit")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	store, err := bolt.Open(filepath.Join(folder, "history.db"), bolt.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	job := recommender.Container{Workload: recommender.Workload{Kind: "CronJob", Name: "report"}}
	for run := range 2 {
		rec, err := recommender.New(recommender.Config{Store: store, OnError: func(err error) { log.Print(err) }})
		if err != nil {
			log.Fatal(err)
		}
		ctx, stop := context.WithCancel(context.Background())
		done := make(chan error)
		go func() { done <- rec.Start(ctx) }()
		<-rec.Loaded()

		fmt.Printf("run %d: %s\n", run, rec.Recommend(job).Memory.Status)
		if err := rec.ObserveOOM(job, recommender.OOMKill{Time: time.Now(), Limit: 256 << 20}); err != nil {
			log.Fatal(err)
		}
		stop()
		if err := <-done; err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// run 0: no-data
	// run 1: ready
}
