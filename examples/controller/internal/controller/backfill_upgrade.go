package controller

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
)

// oldWatermarkPrefix marks the watermarks that earlier releases kept outside the library.
const oldWatermarkPrefix = "backfill/"

// upgradeWatermarks hands them to the library under their keys, where they expire in time.
// One that is lost on the way only costs a backfill.
func (c *controller) upgradeWatermarks(ctx context.Context) error {
	var deletes []storage.Change
	err := c.store.Scan(ctx, func(record storage.Record) error {
		if strings.HasPrefix(record.Key, oldWatermarkPrefix) {
			// A damaged one is as good as none.
			at, _ := time.Parse(time.RFC3339, string(record.Value))
			_ = c.rec.SetWatermark(record.Key, at)
			deletes = append(deletes, storage.Change{Key: record.Key, Delete: true, Expect: record.Version})
		}
		return nil
	})
	if err != nil {
		return err
	}
	results, err := c.store.Write(ctx, deletes)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	return err
}

// upgradedWatermark is zero where HTTP settings may name a tenant, since those releases did not tell tenants apart.
func (c *controller) upgradedWatermark(workload recommender.Workload) time.Time {
	if c.prometheusHTTPConfig != "" || len(c.roleBy) > 0 {
		return time.Time{}
	}
	name := fmt.Appendf(nil, "%q %q %q%s", []string{c.prometheusURL, c.prometheusMatcher}, c.classLabels, c.groupBy, workload)
	return c.rec.Watermark(fmt.Sprintf("%s%.16x", oldWatermarkPrefix, sha256.Sum256(name)))
}
