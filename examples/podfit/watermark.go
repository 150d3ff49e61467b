package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/storage"
)

const watermarkPrefix = "prometheus/"

// watermarkKey differs with everything that decides which history is read, and
// under which keys. No secret goes into it, so a new token costs no backfill.
func watermarkKey(c *prometheus.Config) string {
	address, _ := url.Parse(c.URL) // prometheus.New has checked it.
	parts := []string{
		address.Host, strings.TrimRight(address.Path, "/"), c.Matcher, c.History.String(),
		strings.Join(slices.Compact(slices.Sorted(slices.Values(c.Namespaces))), ","),
		classLabels(c.Classifier), c.NamespaceLabel, c.PodLabel, c.ContainerLabel,
	}
	parts = append(parts, c.GroupBy...)
	// A header or a user's name can choose a tenant.
	if c.HTTP != nil && c.HTTP.BasicAuth != nil {
		parts = append(parts, c.HTTP.BasicAuth.Username)
	}
	if c.HTTP != nil && c.HTTP.HTTPHeaders != nil {
		headers := c.HTTP.HTTPHeaders.Headers
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			parts = append(append(parts, name), headers[name].Values...)
		}
	}
	return fmt.Sprintf("%s%x", watermarkPrefix, sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// watermark is how far the state has read one Prometheus.
type watermark struct {
	storage.Record
	// at is zero if there is none. A damaged one is as good as none.
	at time.Time
}

func (s *stateFile) watermark(ctx context.Context, key string) (watermark, error) {
	w := watermark{Record: storage.Record{Key: key}}
	if s.store == nil {
		return w, nil
	}
	records, err := s.store.Get(ctx, []string{key})
	if err != nil {
		return w, fmt.Errorf("%s: %w", s.path, err)
	}
	w.Record = records[0]
	w.at, _ = time.Parse(time.RFC3339, string(w.Value))
	return w, nil
}

// advance takes effect once the history is saved.
func (s *stateFile) advance(w watermark, to time.Time) {
	if to.After(w.at) {
		s.watermarks = append(s.watermarks, storage.Change{Key: w.Key, Value: to.AppendFormat(nil, time.RFC3339), Expect: w.Version})
	}
}

// saveWatermarks deletes them all after --forget, so that the next run reads
// the lost record's history again.
func (s *stateFile) saveWatermarks(ctx context.Context) error {
	if len(s.forget) > 0 {
		s.watermarks = nil
		err := s.Scan(ctx, func(r storage.Record) error {
			if strings.HasPrefix(r.Key, watermarkPrefix) {
				s.watermarks = append(s.watermarks, storage.Change{Key: r.Key, Delete: true, Expect: r.Version})
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(s.watermarks) == 0 {
		return nil
	}
	results, err := s.Write(ctx, s.watermarks)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	return err
}
