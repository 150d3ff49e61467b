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
	web := recommender.Container{Workload: recommender.Workload{Namespace: "shop", Kind: "Deployment", Name: "web"}, Name: "app"}
	start := time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	for minute := range 24 * 60 {
		at := start.Add(time.Duration(minute) * time.Minute)
		if err := rec.Observe(web, recommender.Sample{Time: at, Memory: recommender.Measured(300 << 20)}); err != nil {
			log.Fatal(err)
		}
	}
	if memory := rec.Recommend(web).Memory; memory.Status == recommender.StatusReady {
		fmt.Printf("request %.0fMi\n", memory.Target/(1<<20))
	}
	// Output: request 352Mi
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
			Node:     recommender.Classifier{}.Node("", nil, cores, gib*(1<<30)),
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
		memory := rec.Recommend(c).Memory
		fmt.Printf("%s: %.0fMi by %s\n", c.Node.Class, memory.Target/(1<<20), memory.Basis)
	}
	// Output:
	// 2cpu-16Gi: 82Mi by class
	// 32cpu-64Gi: 435Mi by class
	// 96cpu-192Gi: 1168Mi by trend-cores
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
