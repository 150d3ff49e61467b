package persist

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

// A watermark is a note of a time, in decimal milliseconds, under the hash of its source's name.
const watermarkPrefix = "watermark/"

func watermarkKey(source string) string {
	return fmt.Sprintf("%s%.16x", watermarkPrefix, sha256.Sum256([]byte(source)))
}

func (n note) time() timeline.Instant {
	at, _ := strconv.ParseInt(n.wanted, 10, 64) // zero for none
	return timeline.Instant(at)
}

// Watermark returns zero for a source that has none.
func (k *Keeper) Watermark(source string) timeline.Instant {
	return k.notes.get(watermarkKey(source)).time()
}

// SetWatermark takes zero for none.
func (k *Keeper) SetWatermark(source string, at timeline.Instant) {
	k.notes.edit(watermarkKey(source), func(n *note) {
		if n.wanted = ""; at > 0 {
			n.wanted = strconv.FormatInt(int64(at), 10)
		}
	})
}

// ExpireWatermarks drops those from before cutoff.
func (k *Keeper) ExpireWatermarks(cutoff timeline.Instant) {
	for key := range k.notes.under(watermarkPrefix) {
		k.notes.edit(key, func(n *note) {
			if n.time() < cutoff {
				n.wanted = ""
			}
		})
	}
}

// watermarksDue is watermarks that may be stored once all that one save has found is.
type watermarksDue struct {
	bodies map[string]string
	since  uint64
}

func (s *save) writeDueWatermarks(ctx context.Context) error {
	if len(s.due.bodies) == 0 || s.waitsFor(s.due.since) {
		return nil
	}
	return s.placeNotes(ctx, s.due.bodies)
}

// withdrawWatermarks goes back to the stored ones, after history that was not saved has been lost.
func (k *Keeper) withdrawWatermarks() {
	k.due = watermarksDue{}
	for key := range k.notes.changed(watermarkPrefix) {
		k.notes.edit(key, func(n *note) { n.wanted = n.stored })
	}
}

// deleteWatermarks has every source read again.
func (s *save) deleteWatermarks(ctx context.Context) (faults, error) {
	s.due = watermarksDue{}
	s.ExpireWatermarks(timeline.Last)
	return s.writeNotes(ctx, s.notes.changed(watermarkPrefix))
}
