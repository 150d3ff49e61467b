// Ask prints the least request, in MiB, after a kill at 1Gi.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/recommender"
)

func main() {
	r, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	web := recommender.Container{Workload: recommender.Workload{Name: "web"}, Name: "app", Pod: "web-1"}
	if err := r.ObserveOOM(web, recommender.OOMKill{Time: time.Unix(1767571200, 0), Limit: 1 << 30}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Recommend(web).Memory.OOMFloor / (1 << 20))
}
