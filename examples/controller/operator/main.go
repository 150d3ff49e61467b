// Command operator is a small operator that sizes its own pods with podfit, and
// needs no webhook. What concerns podfit is in worker/sizing.go.
//
//	kubectl apply -f worker/example.podfit.io_workers.yaml
//	go run . --kubeconfig ~/.kube/config
//	kubectl apply -f sample.yaml
package main

import (
	"flag"
	"log"
	"log/slog"
	"time"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/podfit/podfit/examples/controller/operator/worker"
)

func main() {
	namespace := flag.String("own-namespace", "default", "the namespace of the lease and the history")
	interval := flag.Duration("interval", time.Minute, "how often to look at each Worker")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := worker.Run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), *namespace, *interval); err != nil {
		log.Fatal(err)
	}
}
