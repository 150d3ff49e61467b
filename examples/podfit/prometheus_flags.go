package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/textfile"
	"github.com/podfit/podfit/recommender/prometheus"
)

// prometheusFlags is --prometheus and the flags that go with it.
type prometheusFlags struct {
	config     prometheus.Config
	matchers   []string
	end        timeFlag
	httpConfig fileFlag
}

func (f *prometheusFlags) addTo(cmd *cobra.Command) {
	flags, c := cmd.Flags(), &f.config
	c.History = prometheus.DefaultHistory
	flags.StringVar(&c.URL, "prometheus", "", "read usage from the Prometheus at `URL`")
	flags.Var((*model.Duration)(&c.History), "history", "Prometheus: read this `DURATION`, such as 36h, 8d or 4w")
	flags.Lookup("history").DefValue = "14d"
	flags.Var(&f.end, "end", "Prometheus: read up to this `TIME` instead of now, such as 2026-01-05 or 2026-01-05T09:00:00Z")
	flags.StringSliceVarP(&c.Namespaces, "namespace", "n", nil, "Prometheus: read only the namespace `NAME` (repeatable)")
	flags.StringArrayVar(&f.matchers, "matcher", nil, "Prometheus: add `MATCHER`, such as cluster=a, to every selector (repeatable)")
	flags.Var(&f.httpConfig, "http-config", "Prometheus: take credentials, TLS settings and headers from `FILE`, in Prometheus's own format")
	flags.BoolVar(&c.AllowPartial, "allow-partial", false, "Prometheus: use answers that the server says are incomplete")
	flags.StringVar(&c.NamespaceLabel, "namespace-label", "", "Prometheus: the `LABEL` of the namespace on usage series, if unusual")
	flags.StringVar(&c.PodLabel, "pod-label", "", "Prometheus: the `LABEL` of the pod on usage series, if unusual")
	flags.StringVar(&c.ContainerLabel, "container-label", "", "Prometheus: the `LABEL` of the container on usage series, if unusual")
}

// checkUnused is for a command without --prometheus.
func (f *prometheusFlags) checkUnused() error {
	if reflect.DeepEqual(*f, prometheusFlags{config: prometheus.Config{History: prometheus.DefaultHistory}}) {
		return nil
	}
	return errors.New(`the flags that --help marks "Prometheus", such as --namespace and --history, need --prometheus`)
}

func (f *prometheusFlags) newServer(env *environment) (*server, error) {
	s, c := &server{console: env.console, end: env.now()}, f.config
	if end := time.Time(f.end); !end.IsZero() && end.Before(s.end) {
		s.end = end
	}
	if c.History <= 0 {
		return nil, errors.New("--history must be above zero")
	}
	c.Matcher, c.IncludeLatest = strings.Join(f.matchers, ","), true
	c.Progress = func(done float64) { env.console.progress("Reading Prometheus: %.0f%%", 100*done) }
	var err error
	if c.HTTP, err = env.readHTTPConfig(f.httpConfig); err != nil {
		return nil, err
	}
	if s.Source, err = prometheus.New(c); err != nil {
		return nil, err
	}
	s.watermarkKey = watermarkKey(&c)
	return s, nil
}

// yamlExcerpt matches where the parser's errors repeat a file's text, which may be a secret.
var yamlExcerpt = regexp.MustCompile("(?s) `.*`| '.*'| in type \\S+")

// readHTTPConfig returns nil for an empty path.
func (env *environment) readHTTPConfig(path fileFlag) (settings *config.HTTPClientConfig, err error) {
	if path == "" {
		return nil, nil
	}
	err = env.read(path, func(r io.Reader) error {
		text, err := textfile.ReadAll(r, 1<<20)
		if err != nil {
			return err
		}
		if settings, err = config.LoadHTTPConfig(string(text)); err != nil {
			return fmt.Errorf("%s; want fields such as authorization, basic_auth, tls_config and http_headers", yamlExcerpt.ReplaceAllString(err.Error(), ""))
		}
		settings.SetDirectory(filepath.Dir(string(path)))
		return nil
	})
	return settings, err
}

// timeFlag is a time, in UTC unless it states an offset.
type timeFlag time.Time

func (f *timeFlag) Set(text string) error {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil && len(text) == len("1767571200") {
		*f = timeFlag(time.Unix(int64(seconds), 0))
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			*f = timeFlag(at)
			return nil
		}
	}
	return errors.New("want a time such as 2026-01-05, 2026-01-05T09:00:00Z or 1767603600")
}

func (*timeFlag) String() string { return "" }

func (*timeFlag) Type() string { return "time" }
