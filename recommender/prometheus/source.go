package prometheus

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/recommender"
)

// DefaultHistory is how far back a backfill reads unless told otherwise.
const DefaultHistory = 14 * 24 * time.Hour

// Config says which server to read, and what. Only URL is required.
type Config struct {
	// URL is the server's address. A path, such as Mimir's /prometheus, is kept.
	URL string
	// HTTP holds credentials, TLS settings and headers, as in Prometheus's own
	// configuration. Nil means Prometheus's defaults.
	HTTP *config.HTTPClientConfig
	// WrapTransport, if set, is given the transport that HTTP describes, and
	// returns the one to use: for instance, one that signs each request.
	WrapTransport func(http.RoundTripper) (http.RoundTripper, error)

	// History is how far back to read. Zero means [DefaultHistory].
	History time.Duration
	// Namespaces is the namespaces to read. Empty means all.
	Namespaces []string
	// Matcher is label matchers that go on every selector, such as
	// cluster="a",region=~"eu-.*". A server with several clusters needs one.
	Matcher string
	// Step is the time that one sample covers: whole minutes that divide an
	// hour, 15 at most. CPU is the mean over it. Zero means 5 minutes.
	Step time.Duration
	// IncludeLatest makes Sync deliver the last few minutes too, for which
	// series may still arrive. They stay ahead of the watermark, so the next
	// Sync delivers them again. It suits a program that syncs once.
	IncludeLatest bool
	// AllowPartial makes Sync deliver what the server says is incomplete. Such
	// a stretch is still reported, and read again by the next Sync.
	AllowPartial bool

	// NamespaceLabel, PodLabel and ContainerLabel name those labels of the
	// usage series. Empty means whichever of the usual names the server has.
	NamespaceLabel, PodLabel, ContainerLabel string
	// GroupBy is the pod labels that name a workload, as in
	// target.Resolver. kube-state-metrics must export them.
	GroupBy []string
	// RoleBy is the pod labels that name a role within a workload, in the same way.
	RoleBy []string
	// Classifier sorts nodes into classes.
	Classifier recommender.Classifier
	// LiveNode, if set, supplies the class, size or family of a node where
	// Prometheus lacks them. It is called concurrently.
	LiveNode func(name string) (node recommender.Node, found bool)

	// Concurrency is the most queries in flight. Zero means 4.
	Concurrency int
	// Timeout limits one query. Zero means a minute.
	Timeout time.Duration
	// OnProgress, if set, is told what share of a Sync is done, from 0 to 1.
	OnProgress func(done float64)
}

// Source reads the history of one cluster. It is safe for concurrent use;
// calls of Sync take turns.
type Source struct {
	config   Config
	client   *client
	matchers []matcher
	step     model.Time

	// syncing guards the cursor.
	syncing sync.Mutex
	cursor  cursor
}

// New checks the configuration and returns a Source. It makes no request.
func New(c Config) (*Source, error) {
	c.History = cmp.Or(c.History, DefaultHistory)
	c.Step = cmp.Or(c.Step, 5*time.Minute)
	c.Concurrency = cmp.Or(c.Concurrency, 4)
	c.Timeout = cmp.Or(c.Timeout, time.Minute)
	c.Namespaces = slices.Clone(c.Namespaces)
	c.GroupBy, c.RoleBy = slices.Clone(c.GroupBy), slices.Clone(c.RoleBy)
	c.Classifier.Labels = slices.Clone(c.Classifier.Labels)
	if err := c.validate(); err != nil {
		return nil, err
	}
	matchers, err := parseMatchers(c.Matcher)
	if err != nil {
		return nil, err
	}
	client, err := newClient(c)
	if err != nil {
		return nil, err
	}
	return &Source{config: c, client: client, matchers: matchers, step: millis(c.Step)}, nil
}

func (c Config) validate() error {
	switch {
	case c.History < 0:
		return fmt.Errorf("history of %v is negative", c.History)
	case c.Step < 0 || c.Step > 15*time.Minute || c.Step%time.Minute != 0 || time.Hour%c.Step != 0:
		return fmt.Errorf("step of %v must be whole minutes that divide an hour, 15 at most", c.Step)
	case c.Concurrency < 0:
		return fmt.Errorf("concurrency of %d is negative", c.Concurrency)
	case c.Timeout < 0:
		return fmt.Errorf("timeout of %v is negative", c.Timeout)
	case slices.Contains(c.Namespaces, ""):
		return errors.New("a namespace's name is empty")
	}
	for _, name := range []string{c.NamespaceLabel, c.PodLabel, c.ContainerLabel} {
		if name != "" && !model.LegacyValidation.IsValidLabelName(name) {
			return fmt.Errorf("%q is not a label name", name)
		}
	}
	return nil
}

// history returns the whole steps from History before now to the end of the
// step that holds now.
func (s *Source) history(now time.Time) (span, error) {
	if now.Unix() <= 0 {
		return span{}, fmt.Errorf("%w: the time %v", recommender.ErrInvalidValue, now)
	}
	end := model.Time(now.UnixMilli())
	return span{floorTo(max(0, end-millis(s.config.History)), s.step), ceilTo(end, s.step)}, nil
}
