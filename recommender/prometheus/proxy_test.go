package prometheus_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// reply fetches the real server's answer to the request at hand.
type reply func() string

func proxyHandler(t *testing.T, url string, handle func(http.ResponseWriter, *http.Request, reply)) http.Handler {
	client := http.Client{Transport: &http.Transport{DisableCompression: true}}
	t.Cleanup(client.CloseIdleConnections)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ParseForm() != nil {
			return // The client has given up.
		}
		handle(w, r, func() string {
			response, err := client.Get(url + r.URL.Path + "?" + r.Form.Encode())
			if !assert.NoError(t, err) {
				return ""
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			assert.NoError(t, err)
			return string(body)
		})
	})
}

// proxy stands before a real server, to add faults.
func proxy(t *testing.T, url string, handle func(http.ResponseWriter, *http.Request, reply)) string {
	server := httptest.NewServer(proxyHandler(t, url, handle))
	t.Cleanup(server.Close)
	return server.URL
}

// faulty gives a fixed answer to some requests.
func faulty(t *testing.T, url string, when func(*http.Request) bool, status int, body string) string {
	return proxy(t, url, func(w http.ResponseWriter, r *http.Request, forward reply) {
		if when(r) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		} else {
			fmt.Fprint(w, forward())
		}
	})
}

// warning adds a warning to some answers.
func warning(t *testing.T, url string, when func(*http.Request) bool, text string) string {
	return proxy(t, url, func(w http.ResponseWriter, r *http.Request, forward reply) {
		body := forward()
		if when(r) {
			body = strings.Replace(body, "{", fmt.Sprintf(`{"warnings":[%q],`, text), 1)
		}
		fmt.Fprint(w, body)
	})
}

// length returns the time from a request's start to its end.
func length(r *http.Request) time.Duration {
	from, _ := strconv.ParseFloat(r.FormValue("start"), 64)
	to, _ := strconv.ParseFloat(r.FormValue("end"), 64)
	return time.Duration(to-from) * time.Second
}
