package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
)

// notes is what the state keeps beside the history. It is stored as JSON, cut
// into as many records as that takes: notes/0, notes/1 and so on.
type notes struct {
	Clock    clock             `json:"clock"`
	Requests report.RequestLog `json:"requests"`
	Usage    report.UsageLog   `json:"usage"`
	// Reset tells a workload that has been reset from a misspelt one.
	Reset []recommender.Workload `json:"reset,omitempty"`
}

func notesKey(part int) string { return "notes/" + strconv.Itoa(part) }

// loadNotes does without notes that are damaged, since the answers do not rest on them.
func (s *stateFile) loadNotes(ctx context.Context) (*notes, error) {
	var encoded []byte
	for s.store != nil {
		records, err := s.store.Get(ctx, []string{notesKey(len(s.noteParts))})
		if err != nil {
			return nil, err
		}
		if records[0].Version == "" {
			break
		}
		s.noteParts = append(s.noteParts, records[0])
		encoded = append(encoded, records[0].Value...)
	}
	loaded := new(notes)
	if err := json.Unmarshal(encoded, loaded); err != nil && len(encoded) > 0 {
		s.console.warn("%s: the stored current requests are damaged, and unknown until a source gives them again: %v", s.path, err)
		return new(notes), nil
	}
	return loaded, nil
}

// saveNotes writes the parts that have changed, which bbolt does in one transaction.
func (s *stateFile) saveNotes(ctx context.Context, n *notes) error {
	encoded, err := json.Marshal(n)
	if err != nil {
		return err
	}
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
	results, err := s.Write(ctx, changes)
	for _, result := range results {
		err = errors.Join(err, result.Err)
	}
	return err
}
