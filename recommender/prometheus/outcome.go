package prometheus

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
)

// outcome is how one attempt at a request went.
type outcome struct {
	err error
	// warning is the server's report of incomplete data.
	warning string
	// retryAfter is the wait that the server asks for, or zero.
	retryAfter time.Duration
}

// outcomeKey finds an attempt's *outcome in its context.
type outcomeKey struct{}

// outcomeClient notes the parts of a reply that the client library discards.
type outcomeClient struct {
	api.Client
	// query is that of the server's address.
	query url.Values
}

// isPartial is how VictoriaMetrics says that some of its nodes did not answer.
// A label cannot match, since its value is a string.
var isPartial = regexp.MustCompile(`"isPartial"\s*:\s*true`)

func (c outcomeClient) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, body, err := c.Client.Do(ctx, request)
	if o, wanted := ctx.Value(outcomeKey{}).(*outcome); wanted && err == nil {
		o.retryAfter = retryAfter(response.Header.Get("Retry-After"))
		if isPartial.Match(body) {
			o.warning = "the answer is marked isPartial"
		}
	}
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		body = c.withoutSecrets(body, response.Request)
	}
	return response, body, err
}

// withoutSecrets is for a refusal that repeats the request, since errors quote it.
func (c outcomeClient) withoutSecrets(body []byte, sent *http.Request) []byte {
	const shortestSecret = 6
	if sent == nil {
		return body
	}
	_, password, _ := sent.BasicAuth()
	values := slices.Concat(slices.Concat(slices.Collect(maps.Values(sent.Header))...), slices.Concat(slices.Collect(maps.Values(c.query))...), []string{password})
	for _, value := range values {
		// A token may be repeated without its scheme.
		for word := range strings.FieldsSeq(value) {
			if len(word) >= shortestSecret {
				body = []byte(strings.NewReplacer(word, "xxxxx", url.QueryEscape(word), "xxxxx").Replace(string(body)))
			}
		}
	}
	return body
}

// retryAfter reads the header, which holds seconds or a date.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32) // Without a number, no wait is asked for.
	return time.Duration(seconds) * time.Second
}

// downsampledClient sets Thanos's parameter for its coarsest data. Other
// servers ignore it, or refuse it.
type downsampledClient struct{ api.Client }

func (c downsampledClient) URL(endpoint string, args map[string]string) *url.URL {
	address := c.Client.URL(endpoint, args)
	parameters := address.Query()
	parameters.Set("max_source_resolution", "1h")
	address.RawQuery = parameters.Encode()
	return address
}
