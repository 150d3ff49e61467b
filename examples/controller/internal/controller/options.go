package controller

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/bolt"
	"github.com/podfit/podfit/storage/configmap"
	"github.com/podfit/podfit/storage/postgres"
	"github.com/podfit/podfit/target/sizer"
)

type options struct {
	namespaces, classLabels, groupBy, roleBy []string
	minHistory, sampleInterval, saveInterval time.Duration
	storage, boltFile, ownNamespace          string
	prometheusURL, prometheusMatcher         string
	prometheusHTTPConfig                     string
	vpaRecommender                           string
	webhookHost, certDir                     string
	webhookPort                              int
	metricsAddress, healthAddress            string
	brakes                                   sizer.Brakes
	leaderElect                              bool
}

// parseOptions exits on a flag that it cannot read.
func parseOptions(args []string) (o options, err error) {
	flags := flag.NewFlagSet("controller", flag.ExitOnError)
	list := func(to *[]string, name, usage string) {
		flags.Func(name, usage, func(text string) error {
			*to = append(*to, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
			return nil
		})
	}
	config.RegisterFlags(flags)
	list(&o.namespaces, "namespaces", "the `names` of the namespaces to watch, with commas between (default all)")
	list(&o.classLabels, "class-labels", "the node `labels` that make a class (default the instance type)")
	list(&o.groupBy, "group-by", "pod `labels` that group bare pods and one-off owners")
	list(&o.roleBy, "role-by", "pod `labels` whose values name roles within a workload, each with its own size")
	flags.DurationVar(&o.minHistory, "min-history", 0, "the minHistorySeconds of a policy that names none (default: raise at once, and lower after a week)")
	flags.DurationVar(&o.sampleInterval, "sample-interval", time.Minute, "how often to read usage and look at each pod")
	flags.DurationVar(&o.saveInterval, "save-interval", time.Minute, "how often the leader saves and the others load")
	flags.DurationVar(&o.brakes.CoolDown, "cool-down", 30*time.Minute, "the least time from a pod's resize to its next rise, and between rounds of evictions; a fall waits four times as long")
	flags.DurationVar(&o.brakes.Hold, "hold", 24*time.Hour, "for how long a resize made by hand stands, a shrink is watched, and a change that failed waits")
	flags.Float64Var(&o.brakes.MaxStep, "max-step", 4, "the largest factor by which one resize moves a request")
	flags.IntVar(&o.brakes.MaxPerWorkload, "max-resizes-per-workload", 2, "the most resizes in flight in one workload")
	flags.IntVar(&o.brakes.MaxPerCluster, "max-resizes", 50, "the most resizes in flight in the cluster")
	flags.StringVar(&o.storage, "storage", "configmap", "configmap, bolt, or postgres (at $PODFIT_POSTGRES_URL)")
	flags.StringVar(&o.boltFile, "bolt-file", "podfit.db", "the file of --storage=bolt")
	flags.StringVar(&o.ownNamespace, "own-namespace", "podfit", "the namespace of the lease, the policy, the pause switch and the ConfigMaps")
	flags.StringVar(&o.prometheusURL, "prometheus", "", "the URL of a Prometheus to backfill from")
	flags.StringVar(&o.prometheusMatcher, "prometheus-matcher", "", `matchers for every query, such as cluster="a"`)
	flags.StringVar(&o.prometheusHTTPConfig, "prometheus-http-config", "", "a `file` of credentials, TLS settings and headers, in the form of Prometheus's http_config")
	flags.StringVar(&o.vpaRecommender, "vpa-recommender", "", "answer the VerticalPodAutoscalers that name this recommender, such as podfit or default")
	flags.StringVar(&o.webhookHost, "webhook-host", "", "the address that the webhook listens on (default all)")
	flags.IntVar(&o.webhookPort, "webhook-port", 9443, "the webhook's port")
	flags.StringVar(&o.certDir, "cert-dir", "/certs", "the folder of the webhook's tls.crt and tls.key")
	flags.StringVar(&o.metricsAddress, "metrics-address", ":8080", "the address of /metrics")
	flags.StringVar(&o.healthAddress, "health-address", ":8081", "the address of /healthz and /readyz")
	flags.BoolVar(&o.leaderElect, "leader-elect", true, "elect one replica to sample, save and resize")
	_ = flags.Parse(args)
	switch {
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.sampleInterval <= 0 || o.saveInterval <= 0:
		err = errors.New("--sample-interval and --save-interval must be above zero")
	case o.minHistory < 0:
		err = errors.New("--min-history must not be negative")
	// The sizer would take a zero for its default, which is not what such a flag says.
	case o.brakes.CoolDown <= 0 || o.brakes.Hold <= 0:
		err = errors.New("--cool-down and --hold must be above zero")
	case o.brakes.MaxPerWorkload <= 0 || o.brakes.MaxPerCluster <= 0:
		err = fmt.Errorf("--max-resizes and --max-resizes-per-workload must be above zero; to stop all changes, create the ConfigMap %s", pauseName)
	case o.brakes.MaxStep <= 1:
		err = errors.New("--max-step is a factor, and must be above 1")
	}
	return o, err
}

func (o *options) classifier() recommender.Classifier {
	return recommender.Classifier{Labels: o.classLabels}
}

func (o *options) defaultPolicy() recommender.Policy {
	return recommender.Policy{MinHistorySeconds: int32(min(o.minHistory.Seconds(), math.MaxInt32))}
}

// openStore returns a store that stays open for as long as the process runs.
func (o *options) openStore(ctx context.Context, clientset kubernetes.Interface) (storage.Store, error) {
	switch o.storage {
	case "configmap":
		return configmap.New(clientset.CoreV1().ConfigMaps(o.ownNamespace), configmap.Options{})
	case "bolt":
		return bolt.Open(o.boltFile, bolt.Options{})
	case "postgres":
		url := os.Getenv("PODFIT_POSTGRES_URL") // not a flag, since it holds a password
		if url == "" {
			return nil, errors.New("--storage=postgres needs PODFIT_POSTGRES_URL")
		}
		db, err := sql.Open("pgx", url)
		if err != nil {
			return nil, err
		}
		return postgres.New(ctx, db, postgres.Options{})
	}
	return nil, fmt.Errorf("--storage is %q, want configmap, postgres or bolt", o.storage)
}
