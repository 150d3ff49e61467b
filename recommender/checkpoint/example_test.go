package checkpoint_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/checkpoint"
)

func Example() {
	dump := strings.NewReader(`
kind: List
items:
- kind: VerticalPodAutoscaler
  metadata: {namespace: shop, name: web-vpa}
  spec:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
- kind: VerticalPodAutoscalerCheckpoint
  metadata: {namespace: shop, name: web-vpa-app}
  spec: {vpaObjectName: web-vpa, containerName: app}
  status:
    version: v3
    firstSampleStart: "2026-01-05T00:00:00Z"
    lastSampleStart: "2026-01-13T00:00:00Z"
    cpuHistogram:
      bucketWeights: {"14": 10000, "15": 6200, "18": 300}
    memoryHistogram:
      bucketWeights: {"22": 10000, "23": 2500}
`)
	checkpoints, err := checkpoint.Read(dump)
	if err != nil {
		log.Fatal(err)
	}
	r, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := checkpoint.Import(r, checkpoints); err != nil {
		log.Fatal(err)
	}

	for _, series := range r.Series() {
		answer := r.Recommend(series.Container)
		fmt.Println(series.Container, answer.CPU.Status, answer.Memory.Status)
	}
	// Output: shop/Deployment/web/app ready ready
}
