// A program in a module of its own, as a user of the library would write it.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/bolt"
)

func main() {
	ctx := context.Background()
	store, err := bolt.Open("state.db", bolt.Options{})
	check(err)
	defer store.Close()
	app := recommender.Container{Workload: recommender.NewWorkload("shop", "apps", "Deployment", "web"), Name: "app", Pod: "web-1"}

	before, err := recommender.New(recommender.Config{Store: store})
	check(err)
	check(before.Load(ctx))
	check(before.Observe(app, recommender.Sample{Time: time.Now(), Window: time.Hour, CPU: recommender.Measured(0.25)}))
	check(before.Save(ctx))

	after, err := recommender.New(recommender.Config{Store: store})
	check(err)
	check(after.Load(ctx))
	fmt.Println("the history came back:", after.Recommend(app).CPU.Known())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
