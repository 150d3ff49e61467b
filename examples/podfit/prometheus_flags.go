package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"github.com/prometheus/sigv4"
	"github.com/spf13/cobra"

	"github.com/podfit/podfit/internal/textfile"
	"github.com/podfit/podfit/recommender/prometheus"
)

// prometheusFlags is --prometheus and the flags that go with it.
type prometheusFlags struct {
	config     prometheus.Config
	url        fileFlag
	matchers   []string
	end        timeFlag
	httpConfig fileFlag
	awsRegion  string
}

func (f *prometheusFlags) addTo(cmd *cobra.Command) {
	flags, c := cmd.Flags(), &f.config
	c.History = prometheus.DefaultHistory
	flags.Var(&f.url, "prometheus", "read usage from the Prometheus at `URL`")
	flags.Var((*durationFlag)(&c.History), "history", "Prometheus: read this `DURATION`, such as 36h, 8d or 4w")
	flags.Lookup("history").DefValue = "14d"
	flags.Var(&f.end, "end", "Prometheus: read up to this `TIME` instead of now, such as 2026-01-05 or 2026-01-05T09:00:00Z")
	flags.StringSliceVarP(&c.Namespaces, "namespace", "n", nil, "take only the namespace `NAME` from each source and from the state (repeatable)")
	flags.StringArrayVar(&f.matchers, "matcher", nil, "Prometheus: add `MATCHER`, such as cluster=a, to every selector (repeatable)")
	flags.Var(&f.httpConfig, "http-config", "Prometheus: take credentials, TLS settings and headers from `FILE`, in Prometheus's own format")
	flags.StringVar(&f.awsRegion, "sigv4-region", "", "Prometheus: sign requests for Amazon's service in `REGION`, with the usual AWS credentials")
	flags.BoolVar(&c.AllowPartial, "allow-partial", false, "Prometheus: use answers that the server says are incomplete")
	flags.StringVar(&c.NamespaceLabel, "namespace-label", "", "Prometheus: the `LABEL` of the namespace on usage series, if unusual")
	flags.StringVar(&c.PodLabel, "pod-label", "", "Prometheus: the `LABEL` of the pod on usage series, if unusual")
	flags.StringVar(&c.ContainerLabel, "container-label", "", "Prometheus: the `LABEL` of the container on usage series, if unusual")
}

// checkUnused is for a command without --prometheus.
func (f *prometheusFlags) checkUnused() error {
	if reflect.DeepEqual(*f, prometheusFlags{config: prometheus.Config{History: prometheus.DefaultHistory, Namespaces: f.config.Namespaces}}) {
		return nil
	}
	return errors.New(`the flags that --help marks "Prometheus", such as --matcher and --history, need --prometheus`)
}

func (f *prometheusFlags) newServer(env *environment) (*server, error) {
	s, c := &server{console: env.console, end: env.now()}, f.config
	if end := time.Time(f.end); !end.IsZero() && end.Before(s.end) {
		s.end = end
	}
	c.URL, c.Matcher, c.IncludeLatest = string(f.url), joinMatchers(f.matchers), true
	c.OnProgress = func(done float64) { env.console.progress("Reading Prometheus: %.0f%%", 100*done) }
	if f.awsRegion != "" {
		c.WrapTransport = func(next http.RoundTripper) (http.RoundTripper, error) {
			return sigv4.NewSigV4RoundTripper(&sigv4.SigV4Config{Region: f.awsRegion}, next)
		}
	}
	var err error
	if c.HTTP, err = env.readHTTPConfig(f.httpConfig); err != nil {
		return nil, err
	}
	if s.Source, err = prometheus.New(c); err != nil {
		return nil, err
	}
	s.config = c
	return s, nil
}

func joinMatchers(lists []string) string {
	for i, list := range lists {
		if inner, braced := strings.CutPrefix(strings.TrimSpace(list), "{"); braced {
			lists[i] = strings.TrimSuffix(inner, "}")
		}
	}
	return strings.Join(lists, ",")
}

// readHTTPConfig returns nil for an empty path.
func (env *environment) readHTTPConfig(path fileFlag) (settings *config.HTTPClientConfig, err error) {
	if path == "" {
		return nil, nil
	}
	err = env.read(path, func(r io.Reader) error {
		text, err := textfile.ReadAll(r, 1<<20)
		if err == nil {
			settings, err = prometheus.ParseHTTPConfig(text, filepath.Dir(string(path)))
		}
		return err
	})
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		// The settings themselves may have been given in place of a path.
		return nil, fmt.Errorf("--http-config takes the path of a YAML file, and cannot read the one given: %w", failure.Err)
	}
	return settings, err
}
