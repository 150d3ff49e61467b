package prometheus

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
)

var errTooLarge = errors.New("query is too large or too slow")

// refusedForSize matches how servers and their proxies refuse.
var refusedForSize = regexp.MustCompile(`(?i)too (many (samples|series|chunks|points)|large|long)|exceed|cannot select more|not enough memory|timed out|error: (413|414|422|504)`)

func tooLarge(err error) bool {
	refusal, ok := errors.AsType[*v1.Error](err)
	if !ok {
		return errors.Is(err, context.DeadlineExceeded)
	}
	// Where Prometheus says "execution", VictoriaMetrics repeats the status.
	failedToRun := refusal.Type == v1.ErrExec || refusal.Type == "422"
	return !throttled(refusal) && (failedToRun || refusedForSize.MatchString(refusal.Msg+refusal.Detail))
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
func detail(o outcome) string {
	refusal, ok := errors.AsType[*v1.Error](o.err)
	switch {
	case !ok:
		return ""
	case o.retryAfter > 0:
		return fmt.Sprintf(" (the server asks for a wait of %v)", o.retryAfter.Round(time.Second))
	case refusedWith(refusal, "401", "403"):
		// The body may repeat what was sent.
		return " (check the credentials, and any tenant header)"
	case refusal.Type == v1.ErrBadResponse, refusedWith(refusal, "404", "405"):
		return " (is this the address of a Prometheus API? It is the part before /api/v1, such as http://host:9090, http://mimir/prometheus or http://vmselect:8481/select/0/prometheus)"
	case refusal.Detail == "":
		return ""
	}
	return fmt.Sprintf(" (%.200s)", strings.Join(strings.Fields(refusal.Detail), " "))
}
