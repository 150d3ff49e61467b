package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
)

const (
	retries = 3
	// firstBackoff is the wait before the first retry. It doubles each time.
	firstBackoff = 500 * time.Millisecond
)

var errTooLarge = errors.New("query is too large or too slow")

// client is the HTTP API, with retries.
type client struct {
	api              v1.API
	http             *http.Client
	address          string // without credentials or a query
	timeout, backoff time.Duration
	// degraded is set once retries have not made an answer complete. Waiting
	// for every later answer too would take hours.
	degraded atomic.Bool
}

func newClient(c Config) (*client, error) {
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		// The URL is not repeated, as it may hold a password.
		return nil, errors.New("the URL of Prometheus must look like http://localhost:9090")
	}
	settings := config.DefaultHTTPClientConfig
	if c.HTTP != nil {
		settings = *c.HTTP
	}
	if err := settings.Validate(); err != nil {
		return nil, fmt.Errorf("HTTP settings: %w", err)
	}
	httpClient, err := config.NewClientFromConfig(settings, "podfit")
	if err != nil {
		return nil, fmt.Errorf("HTTP settings: %w", err)
	}
	shown := address.Scheme + "://" + address.Host + address.Path
	apiClient, err := api.NewClient(api.Config{Address: c.URL, Client: httpClient})
	if err != nil {
		return nil, fmt.Errorf("client for %s: %w", shown, err)
	}
	return &client{api: v1.NewAPI(apiClient), http: httpClient, address: shown, timeout: c.Timeout, backoff: firstBackoff}, nil
}

// rest ends a series of requests. It leaves no goroutine behind.
func (c *client) rest() {
	c.http.CloseIdleConnections()
	c.degraded.Store(false)
}

// request makes one call of the API and keeps its answer.
type request func(context.Context) (v1.Warnings, error)

// do repeats a request while it fails in a way that may pass, or comes back
// incomplete. warning is set if the last answer was incomplete.
func (c *client) do(ctx context.Context, send request) (warning string, err error) {
	for attempt := 0; ; attempt++ {
		warning, err = c.try(ctx, send)
		switch {
		case ctx.Err() != nil:
			return "", context.Cause(ctx)
		case err == nil && warning == "":
			return "", nil
		case err == nil && (attempt == retries || c.degraded.Load()):
			c.degraded.Store(true)
			return warning, nil
		case err != nil && tooLarge(err) && (attempt > 0 || !mayPass(err)):
			return "", fmt.Errorf("querying %s: %w: %w%s", c.address, errTooLarge, err, detail(err))
		case err != nil && (attempt == retries || !mayPass(err)):
			return "", fmt.Errorf("querying %s: %w%s", c.address, err, detail(err))
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(c.backoff << attempt):
		}
	}
}

func (c *client) try(ctx context.Context, send request) (warning string, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	warnings, err := send(ctx)
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err // The URL may hold a token.
	}
	// Remarks on the expression share the field with reports of missing data.
	warnings = slices.DeleteFunc(warnings, func(w string) bool { return strings.HasPrefix(w, "PromQL ") })
	return strings.Join(warnings, "; "), err
}

// refusedForSize matches how Prometheus, Thanos, Mimir and proxies refuse.
var refusedForSize = regexp.MustCompile(`(?i)too (many (samples|series|chunks|points)|large|long)|exceed|timed out|error: (413|414|422|504)`)

func tooLarge(err error) bool {
	refusal, ok := errors.AsType[*v1.Error](err)
	if !ok {
		return errors.Is(err, context.DeadlineExceeded)
	}
	return !throttled(refusal) && (refusal.Type == v1.ErrExec || refusedForSize.MatchString(refusal.Msg+refusal.Detail))
}

func throttled(refusal *v1.Error) bool { return refusedWith(refusal, "429") }

func refusedWith(refusal *v1.Error, statuses ...string) bool {
	return refusal.Type == v1.ErrClient && slices.Contains(statuses, strings.TrimPrefix(refusal.Msg, "client error: "))
}

func mayPass(err error) bool {
	refusal, ok := errors.AsType[*v1.Error](err)
	return !ok || throttled(refusal) || refusal.Type == v1.ErrServer || refusal.Type == v1.ErrBadResponse
}

// detail returns what the client library's message leaves out.
func detail(err error) string {
	refusal, ok := errors.AsType[*v1.Error](err)
	switch {
	case !ok:
		return ""
	case refusedWith(refusal, "401", "403"):
		// The body may repeat what was sent.
		return " (check the credentials, and any tenant header)"
	case refusal.Type == v1.ErrBadResponse, refusedWith(refusal, "404", "405"):
		return " (is this the address of a Prometheus API?)"
	case refusal.Detail == "":
		return ""
	}
	return fmt.Sprintf(" (%.200s)", strings.Join(strings.Fields(refusal.Detail), " "))
}

// query returns the answer to an expression, which must be of type V.
func query[V model.Value](ctx context.Context, c *client, send func(context.Context) (model.Value, v1.Warnings, v1.Infos, error)) (V, string, error) {
	var value model.Value
	warning, err := c.do(ctx, func(ctx context.Context) (warnings v1.Warnings, err error) {
		value, warnings, _, err = send(ctx)
		return warnings, err
	})
	answer, ok := value.(V)
	if err == nil && !ok {
		err = fmt.Errorf("querying %s: the answer holds no %s", c.address, answer.Type())
	}
	return answer, warning, err
}

// list returns the sorted union of a metadata API's answers for a span, which
// it halves for as long as the server finds it too large. Warnings count only
// against an empty answer: a server with remote read gives one every time.
func list[S ~[]E, E ~string](ctx context.Context, c *client, during span, send func(ctx context.Context, from, to time.Time) (S, v1.Warnings, v1.Infos, error)) (S, string, error) {
	var found S
	warning, err := c.do(ctx, func(ctx context.Context) (warnings v1.Warnings, err error) {
		found, warnings, _, err = send(ctx, utc(during.from), utc(during.to))
		if len(found) > 0 || slices.Equal(warnings, v1.Warnings{"not implemented"}) {
			return nil, err
		}
		return warnings, err
	})
	// These are the first requests, so silence means a wrong address sooner than a large answer.
	if errors.Is(err, errTooLarge) && !errors.Is(err, context.DeadlineExceeded) && during.length() >= 2*hour {
		early, late := during.halves(hour)
		if found, warning, err = list(ctx, c, early, send); err != nil {
			return nil, "", err
		}
		var more S
		more, _, err = list(ctx, c, late, send)
		found = append(found, more...)
	}
	slices.Sort(found)
	return slices.Compact(found), warning, err
}

func (c *client) labelNames(ctx context.Context, selector string, during span) (model.LabelNames, string, error) {
	return list(ctx, c, during, func(ctx context.Context, from, to time.Time) (model.LabelNames, v1.Warnings, v1.Infos, error) {
		return c.api.LabelNames(ctx, []string{selector}, from, to)
	})
}

func (c *client) labelValues(ctx context.Context, label, selector string, during span) (model.LabelValues, error) {
	values, _, err := list(ctx, c, during, func(ctx context.Context, from, to time.Time) (model.LabelValues, v1.Warnings, v1.Infos, error) {
		return c.api.LabelValues(ctx, label, []string{selector}, from, to)
	})
	return values, err
}
