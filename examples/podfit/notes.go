package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
	"github.com/podfit/podfit/storage"
)

// notes is what the state keeps beside the history. It is stored as JSON, cut
// into as many records as that takes: notes/0, notes/1 and so on.
type notes struct {
	Clock       clock                   `json:"clock"`
	Requests    report.RequestLog       `json:"requests"`
	Usage       report.UsageLog         `json:"usage"`
	Autoscalers []prometheus.Autoscaler `json:"autoscalers,omitempty"`
	Bounds      vpaBounds               `json:"bounds,omitempty"`
	// Reset tells a workload that has been reset from a misspelt one.
	Reset []recommender.Workload `json:"reset,omitempty"`
}

func notesKey(part int) string { return "notes/" + strconv.Itoa(part) }

// checksumField begins the JSON, with the CRC-32 of what follows it. The notes of earlier releases lack it.
const checksumField = `{"crc32":"%08x",`

var checksummed = regexp.MustCompile(`^\{"crc32":"[^"]*",`)

// loadNotes does without notes that are damaged, since the answers do not rest on them.
func (s *stateFile) loadNotes(ctx context.Context, h *history) error {
	var encoded []byte
	for s.store != nil {
		records, err := s.store.Get(ctx, []string{notesKey(len(s.noteParts))})
		if err != nil {
			return err
		}
		if records[0].Version == "" {
			break
		}
		s.noteParts = append(s.noteParts, records[0])
		encoded = append(encoded, records[0].Value...)
	}
	series := h.Series()
	h.notes, h.newestStored = new(notes), newest(series)
	if err := h.notes.decode(encoded, series, h.wholeState); err != nil {
		s.console.warn("%s: the stored notes are damaged (%v), so nothing is pruned, and the current requests are unknown until a source gives them again", s.path, err)
		h.notes, h.damagedNotes = &notes{Clock: clockOf(series)}, true
	}
	h.notes.Clock.catchUp(h.newestStored)
	return nil
}

// decode holds notes that have no checksum against the history's newest time, if all of that is known.
func (n *notes) decode(encoded []byte, series []recommender.Series, wholeState bool) error {
	if len(encoded) == 0 {
		return nil
	}
	field := checksummed.Find(encoded)
	if field != nil && string(field) != fmt.Sprintf(checksumField, crc32.ChecksumIEEE(encoded[len(field):])) {
		return errors.New("their checksum is wrong")
	}
	if err := json.Unmarshal(encoded, n); err != nil || field != nil {
		return err
	}
	c := &n.Clock
	switch lead := c.Newest.Sub(newest(series)); {
	case c.Confirmed.After(c.Newest) || (wholeState && len(n.Reset) == 0 && lead > longestLead):
		return errors.New("their date is not that of the history")
	case lead > time.Millisecond:
		*c = clockOf(series)
	}
	return nil
}

// saveNotes writes the parts that have changed, which bbolt does in one transaction.
func (s *stateFile) saveNotes(ctx context.Context, n *notes) error {
	encoded, err := json.Marshal(n)
	if err != nil {
		return err
	}
	encoded = append(fmt.Appendf(nil, checksumField, crc32.ChecksumIEEE(encoded[1:])), encoded[1:]...)
	parts := slices.Collect(slices.Chunk(encoded, storage.MaxValueSize))
	var changes []storage.Change
	for i, part := range parts {
		switch {
		case i >= len(s.noteParts):
			changes = append(changes, storage.Change{Key: notesKey(i), Value: part})
		case !bytes.Equal(part, s.noteParts[i].Value):
			changes = append(changes, storage.Change{Key: notesKey(i), Value: part, Expect: s.noteParts[i].Version})
		}
	}
	for _, surplus := range s.noteParts[min(len(parts), len(s.noteParts)):] {
		changes = append(changes, storage.Change{Key: surplus.Key, Delete: true, Expect: surplus.Version})
	}
	return s.writeAll(ctx, changes)
}
