package prometheus

import (
	"cmp"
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

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
)

const (
	retries = 3
	// firstBackoff is the wait before the first retry. It doubles each time.
	firstBackoff = 500 * time.Millisecond
	// maxRetryTime bounds the waits that a server can ask of one request.
	maxRetryTime = 10 * time.Minute
)

// endpoint matches the end of an address that was copied from a request, or from the server's web page.
var endpoint = regexp.MustCompile(`/(api/v1(/(query|query_range|labels|series|read|write))?|graph|query)/?$`)

// client is the HTTP API, with retries.
type client struct {
	api v1.API
	// downsampled lets Thanos answer from the blocks that it keeps after raw ones.
	downsampled      v1.API
	http             *http.Client
	address          string // without credentials or a query
	timeout, backoff time.Duration
	// degraded is set once retries have not made an answer complete. Waiting
	// for every later answer too would take hours.
	degraded atomic.Bool
}

func newClient(c Config) (*client, error) {
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		// The URL is not repeated, as it may hold a password.
		return nil, errors.New("the URL of Prometheus must look like http://localhost:9090")
	}
	shown := address.Scheme + "://" + address.Host + address.Path
	if end := endpoint.FindString(address.Path); end != "" {
		return nil, fmt.Errorf("the URL of Prometheus must be the server's own, without %s: give %s", end, strings.TrimSuffix(shown, end))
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
		return nil, fmt.Errorf("HTTP settings: %w", withoutFileName(err))
	}
	wrapped := *httpClient
	if c.WrapTransport != nil {
		if wrapped.Transport, err = c.WrapTransport(httpClient.Transport); err != nil {
			return nil, err
		}
	}
	apiClient, err := api.NewClient(api.Config{Address: c.URL, Client: &wrapped})
	if err != nil {
		return nil, fmt.Errorf("client for %s: %w", shown, err)
	}
	server := outcomeClient{apiClient, address.Query()}
	return &client{
		api: v1.NewAPI(server), downsampled: v1.NewAPI(downsampledClient{server}),
		http: httpClient, address: shown, timeout: c.Timeout, backoff: firstBackoff,
	}, nil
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
	attempts := 0
	pauses := &backoff.ExponentialBackOff{InitialInterval: c.backoff, Multiplier: 2, MaxInterval: time.Minute}
	// The last attempt's outcome says more than Retry's own error.
	last, _ := backoff.Retry(ctx, func() (outcome, error) {
		attempts++
		o := c.try(ctx, send)
		switch {
		case o.err == nil && (o.warning == "" || c.degraded.Load()):
			return o, nil
		case o.err != nil && (!mayPass(o.err) || tooLarge(o.err) && attempts > 1):
			return o, nil
		case o.retryAfter > 0:
			return o, &backoff.RetryAfterError{Duration: o.retryAfter}
		}
		return o, cmp.Or(o.err, errIncomplete)
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(1+retries), backoff.WithMaxElapsedTime(maxRetryTime))
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case last.err != nil && tooLarge(last.err):
		return "", fmt.Errorf("querying %s: %w: %w%s", c.address, errTooLarge, last.err, detail(last))
	case last.err != nil:
		return "", fmt.Errorf("querying %s: %w%s", c.address, last.err, detail(last))
	case last.warning != "":
		c.degraded.Store(true)
	}
	return last.warning, nil
}

func (c *client) try(ctx context.Context, send request) (o outcome) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, outcomeKey{}, &o), c.timeout)
	defer cancel()
	warnings, err := send(ctx)
	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err // The URL may hold a token.
	}
	// Remarks on the expression share the field with reports of missing data.
	warnings = slices.DeleteFunc(warnings, func(w string) bool { return strings.HasPrefix(w, "PromQL ") })
	o.warning = cmp.Or(strings.Join(warnings, "; "), o.warning)
	o.err = withoutFileName(err)
	return o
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

// finds reports whether a query has rows. It serves look-ups that not
// every server understands, so a refusal means no.
func (c *client) finds(ctx context.Context, server v1.API, expr string, at model.Time) (bool, error) {
	rows, _, err := query[model.Vector](ctx, c, func(ctx context.Context) (model.Value, v1.Warnings, v1.Infos, error) {
		return server.Query(ctx, expr, utc(at))
	})
	if err != nil && !mayPass(err) {
		return false, nil
	}
	return len(rows) > 0, err
}
