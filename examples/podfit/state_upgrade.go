package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/storage"
)

// oldWatermarkPrefix marks the watermarks that earlier releases kept outside the library.
const oldWatermarkPrefix = "prometheus/"

// upgradeWatermark hands an earlier release's watermark to the library. That release did not
// tell tenants apart, so a source that may name one is read again instead.
func (s *stateFile) upgradeWatermark(ctx context.Context, h *history, c *prometheus.Config, name string) error {
	address, _ := url.Parse(c.URL) // prometheus.New has checked it.
	if s.store == nil || address.User != nil || address.RawQuery != "" || c.HTTP != nil || len(c.RoleBy) > 0 || !h.Watermark(name).IsZero() {
		return nil
	}
	parts := append([]string{
		address.Host, strings.TrimRight(address.Path, "/"), c.Matcher, c.History.String(),
		strings.Join(slices.Compact(slices.Sorted(slices.Values(c.Namespaces))), ","),
		classLabels(c.Classifier), c.NamespaceLabel, c.PodLabel, c.ContainerLabel,
	}, c.GroupBy...)
	found, err := s.store.Get(ctx, []string{fmt.Sprintf("%s%x", oldWatermarkPrefix, sha256.Sum256(fmt.Appendf(nil, "%q", parts)))})
	if err != nil || found[0].Version == "" {
		return err
	}
	s.upgraded = found[0].Key
	at, _ := time.Parse(time.RFC3339, string(found[0].Value)) // A damaged one is as good as none.
	// It has no checksum, and may have passed time that had no data.
	return h.SetWatermark(name, slices.MinFunc([]time.Time{at, h.newestStored}, time.Time.Compare))
}

// deleteOldWatermarks deletes the one that has been upgraded or, after --forget, all.
func (s *stateFile) deleteOldWatermarks(ctx context.Context) error {
	if s.upgraded == "" && len(s.forget) == 0 {
		return nil
	}
	var changes []storage.Change
	err := s.Scan(ctx, func(r storage.Record) error {
		if r.Key == s.upgraded || (len(s.forget) > 0 && strings.HasPrefix(r.Key, oldWatermarkPrefix)) {
			changes = append(changes, storage.Change{Key: r.Key, Delete: true, Expect: r.Version})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.writeAll(ctx, changes)
}
