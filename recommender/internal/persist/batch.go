package persist

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/record"
	"github.com/podfit/podfit/storage"
)

const (
	// usualBatchBytes is about the most that one write carries, unless the store asks for another size.
	usualBatchBytes = 16 << 20
	// longestBatch is the most changes in one write to a store that keeps up.
	longestBatch = 1 << 18
	// recordsPerYield bounds how long encoding keeps a history from its callers.
	recordsPerYield = 16
	// usualRecordBytes is more than nearly any record takes.
	usualRecordBytes = 8 << 10
)

// send makes one batch of the changes at the front of a queue, and returns how many it
// has dealt with. A store takes a batch in any order, so none mixes changes of two turns.
func (s *save) send(ctx context.Context, queue []change) (taken int, err error) {
	var batch []*change
	for ; taken < len(queue) && len(batch) < s.batchLength && queue[taken].turn == queue[0].turn; taken++ {
		if queue[taken].state == ready {
			batch = append(batch, &queue[taken])
		}
	}
	if err := s.reread(ctx, batch); err != nil {
		s.pace(len(batch), false)
		return 0, err
	}
	for len(batch) > 0 {
		var sent []*change
		var encoded []storage.Change
		sent, encoded, batch = s.encode(batch)
		if err := s.writeBatch(ctx, sent, encoded); err != nil {
			return 0, err
		}
	}
	return taken, nil
}

// pace shortens batches until the store gets one done in the time that a save has, and then lengthens them.
func (s *save) pace(length int, gotThrough bool) {
	if gotThrough {
		s.batchLength = min(longestBatch, max(s.batchLength, 2*length))
	} else {
		s.batchLength = max(1, length/4)
	}
}

// reread settles the changes that have met a conflict, or whose reply was lost.
func (s *save) reread(ctx context.Context, batch []*change) error {
	var inDoubt []*change
	var keys []string
	for _, c := range batch {
		// A single change is just sent again, since a save may have no time for two calls.
		if c.conflicted || (c.level.Stored.Unsure && len(batch) > 1) {
			inDoubt, keys = append(inDoubt, c), append(keys, keyOf(c.level))
		}
	}
	if len(keys) == 0 {
		return nil
	}
	found, err := s.get(ctx, keys)
	if err != nil {
		return err
	}
	for i, c := range inDoubt {
		if c.conflicted = false; c.delete {
			s.settleDelete(c, found[i])
		} else {
			s.settleWrite(c, found[i])
		}
	}
	return nil
}

func (s *save) settleDelete(c *change, found storage.Record) {
	switch {
	case s.deletions.all()[found.Key] != c.level:
	case found.Version == "":
		s.deletions.drop(found.Key)
	default:
		err := s.adopt(found)
		if err == nil && s.deletions.all()[found.Key] == nil {
			err = ErrSuperseded
		}
		s.faults.add(found.Key, err)
	}
}

func (s *save) settleWrite(c *change, found storage.Record) {
	l, expected := c.level, c.level.Stored.Version
	if found.Version == "" {
		setVersion(l, "")
		return
	}
	if err := s.adopt(found); err != nil {
		s.faults.add(found.Key, err)
		c.state = done
		return
	}
	if found.Version == expected || !l.History.Lock() {
		return
	}
	defer l.History.Unlock()
	// An earlier write got through, so the change has had its turn.
	if bytes.Equal(found.Value, record.Append(nil, found.Key, l, s.writer)) {
		l.Dirty = false
	} else if c.since != s.saves {
		c.since, c.turn, c.state = s.saves, s.saves, postponed
	}
}

// encode takes as much of a batch as one write carries.
func (s *save) encode(batch []*change) (sent []*change, encoded []storage.Change, rest []*change) {
	s.buffer = s.buffer[:0]
	inARow := 0
	for i, c := range batch {
		if i > 0 && c.level.History != batch[i-1].level.History {
			// A container's levels go in one write, so most stores make them together.
			if inARow = 0; len(s.buffer) >= s.batchBytes {
				return sent, encoded, batch[i:]
			}
		}
		if inARow++; inARow%recordsPerYield == 0 {
			// Or the lock would be taken again before a waiting caller has woken.
			runtime.Gosched()
		}
		if c.state != ready {
			continue
		}
		l, key := c.level, keyOf(c.level)
		c.resent = l.Stored.Unsure
		var value []byte
		switch {
		case !c.delete:
			value, c.state = s.encodeLevel(l)
		case s.deletions.all()[key] != l:
			c.state = done
		}
		if c.state == ready {
			l.Stored.Unsure = true
			sent, encoded = append(sent, c), append(encoded, storage.Change{Key: key, Value: value, Delete: c.delete, Expect: l.Stored.Version})
		}
	}
	return sent, encoded, nil
}

// encodeLevel returns a record, which lies in the buffer, or else why there is none to send.
func (s *save) encodeLevel(l *history.Level) ([]byte, state) {
	// Growing copies megabytes, which no caller should wait for.
	if cap(s.buffer)-len(s.buffer) < usualRecordBytes {
		s.buffer = slices.Grow(s.buffer, usualRecordBytes+len(s.buffer))
	}
	if !l.History.Lock() {
		return nil, done
	}
	defer l.History.Unlock()
	switch {
	case l.Removed() || (!l.Dirty && !l.Stored.Outdated):
		return nil, done
	case s.deletions.holdBack(l):
		return nil, postponed
	case l.Depth == history.NodeDepth && l.Stored.Version == "" && s.saves < s.nodesWaitUntil:
		return nil, refused
	}
	start := len(s.buffer)
	s.buffer = record.Append(s.buffer, keyOf(l), l, s.writer)
	l.Dirty, l.Stored.Unsure = false, true
	return slices.Clip(s.buffer[start:]), ready
}

func (s *save) writeBatch(ctx context.Context, sent []*change, encoded []storage.Change) error {
	if len(sent) == 0 {
		return nil
	}
	results, err := s.write(ctx, encoded)
	answered := false
	for i, c := range sent {
		result := storage.Result{Err: err}
		if err == nil {
			result = results[i]
		}
		if result.Err != nil && !c.delete {
			markDirty(c.level)
		}
		switch {
		case result.Err == nil && c.delete:
			s.deletions.drop(keyOf(c.level))
			c.state = done
		case result.Err == nil:
			setVersion(c.level, result.Version)
			c.state = done
		case errors.Is(result.Err, storage.ErrConflict):
			c.state, c.conflicted = postponed, true
		case errors.Is(result.Err, storage.ErrFull):
			c.level.Stored.Unsure = c.resent
			c.state, c.refusal = refused, result.Err
		default:
			if c.state = failed; err == nil && ctx.Err() == nil {
				s.faults.add(keyOf(c.level), result.Err)
			}
		}
		answered = answered || c.state != failed
	}
	s.pace(len(sent), answered)
	if err == nil && slices.ContainsFunc(sent, func(c *change) bool { return c.state == failed }) {
		return ctx.Err()
	}
	return err
}

func markDirty(l *history.Level) {
	if l.History.Lock() {
		l.Dirty = true
		l.History.Unlock()
	}
}
