package controller

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/storage"
)

const watermarkPrefix = "backfill/"

// watermarks is how far each workload's past has been read. They are stored
// beside the history, so that whoever has the one has the other.
type watermarks struct {
	store storage.Store
	// source is all that decides which history is read, and under which keys.
	source string
	// records is nil until it is loaded, and again after a write has failed.
	records map[string]watermark
}

type watermark struct {
	at      time.Time
	version storage.Version
}

func (w *watermarks) key(workload recommender.Workload) string {
	return fmt.Sprintf("%s%.16x", watermarkPrefix, sha256.Sum256([]byte(w.source+workload.String())))
}

// of returns zero for a workload that has never been read.
func (w *watermarks) of(workload recommender.Workload) time.Time {
	return w.records[w.key(workload)].at
}

func (w *watermarks) load(ctx context.Context) error {
	if w.records != nil {
		return nil
	}
	records := map[string]watermark{}
	err := w.store.Scan(ctx, func(record storage.Record) error {
		if strings.HasPrefix(record.Key, watermarkPrefix) {
			at, _ := time.Parse(time.RFC3339, string(record.Value)) // a damaged one is as good as none
			records[record.Key] = watermark{at, record.Version}
		}
		return nil
	})
	if err == nil {
		w.records = records
	}
	return err
}

// advance also deletes those that are too old to spare any reading.
func (w *watermarks) advance(ctx context.Context, workloads []recommender.Workload, to time.Time) error {
	var changes []storage.Change
	for _, workload := range workloads {
		if key := w.key(workload); to.After(w.records[key].at) {
			changes = append(changes, storage.Change{Key: key, Value: []byte(to.Format(time.RFC3339)), Expect: w.records[key].version})
			delete(w.records, key)
		}
	}
	for key, old := range w.records {
		if to.Sub(old.at) > prometheus.DefaultHistory {
			changes = append(changes, storage.Change{Key: key, Delete: true, Expect: old.version})
			delete(w.records, key)
		}
	}
	results, err := w.store.Write(ctx, changes)
	for i, result := range results {
		if !changes[i].Delete {
			w.records[changes[i].Key] = watermark{to, result.Version}
		}
		err = errors.Join(err, result.Err)
	}
	if err != nil {
		w.records = nil
	}
	return err
}
