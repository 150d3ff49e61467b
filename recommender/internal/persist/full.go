package persist

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
	"github.com/podfit/podfit/storage"
)

// In a full store the records of nodes give way, since their classes can answer for them.

const (
	// One node record in firstShare goes at first, and twice as many each time that is too few.
	firstShare = 16
	// nodeWait is for how many saves no node record is added then, unless history is deleted.
	// They would take the room again at once, and every save would write the store twice.
	nodeWait = 10
)

var errGaveWay = fmt.Errorf("%w, and a node's record gives way to the others", storage.ErrFull)

// makeRoomForRefused sends again what found no room, for as long as there are node records to delete.
func (s *save) makeRoomForRefused(ctx context.Context) error {
	s.reportRefused(func(c *change) bool { return c.level.Depth == history.NodeDepth }, done)
	// The first try needs no node to go if this save's deletes have made room.
	err := s.makeRoom(ctx, func() (full bool, err error) {
		if s.resume(refused) > 0 {
			err = s.drain(ctx)
		}
		return slices.ContainsFunc(s.queue, func(c change) bool { return c.state == refused }), err
	})
	s.reportRefused(func(*change) bool { return true }, failed)
	return err
}

func (s *save) reportRefused(among func(*change) bool, next state) {
	for i := range s.queue {
		if c := &s.queue[i]; c.state == refused && among(c) {
			s.faults.add(keyOf(c.level), cmp.Or(c.refusal, errGaveWay))
			// It has had its turn. Or each save would add a batch that goes before all others.
			c.state, c.turn = next, s.saves+1
		}
	}
}

// makeRoom calls try until it finds room. In between it deletes more and more node records, the longest idle first.
func (s *save) makeRoom(ctx context.Context, try func() (full bool, err error)) error {
	if full, err := try(); !full || err != nil {
		return err
	}
	nodes := s.storedNodes()
	for count := len(nodes)/firstShare + 1; len(nodes) > 0; count *= 2 {
		count = min(count, len(nodes), s.batchLength)
		if err := s.giveUp(ctx, nodes[:count]); err != nil {
			return err
		}
		if full, err := try(); !full || err != nil {
			return err
		}
		nodes = nodes[count:]
	}
	return nil
}

func (s *save) storedNodes() []*history.Level {
	var nodes []*history.Level
	lastSeen := map[*history.Level]timeline.Instant{}
	for _, h := range s.inKeyOrder() {
		if !h.Lock() {
			continue
		}
		for l := range h.Levels() {
			if l.Depth == history.NodeDepth && l.Stored.Version != "" {
				nodes, lastSeen[l] = append(nodes, l), l.LastSeen
			}
		}
		h.Unlock()
	}
	slices.SortStableFunc(nodes, func(a, b *history.Level) int { return cmp.Compare(lastSeen[a], lastSeen[b]) })
	return nodes
}

// giveUp deletes the records of levels that stay in memory, to be saved once there is room.
func (s *save) giveUp(ctx context.Context, levels []*history.Level) error {
	s.nodesWaitUntil = s.saves + nodeWait
	changes := make([]storage.Change, len(levels))
	for i, l := range levels {
		markDirty(l)
		l.Stored.Unsure = true
		changes[i] = storage.Change{Key: keyOf(l), Delete: true, Expect: l.Stored.Version}
	}
	results, err := s.write(ctx, changes)
	if err != nil {
		return err
	}
	reported := map[string]bool{}
	for _, f := range s.faults {
		reported[f.Key] = true
	}
	for i, l := range levels {
		if results[i].Err == nil {
			setVersion(l, "")
		}
		if !reported[keyOf(l)] {
			s.faults.add(keyOf(l), cmp.Or(results[i].Err, errGaveWay))
		}
	}
	return nil
}
