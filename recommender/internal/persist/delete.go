package persist

import (
	"sync"

	"github.com/podfit/podfit/recommender/internal/history"
)

// deletions is the deleted levels whose records are yet to be deleted. All its methods
// but add need the keeper's lock, and see all of a history that the caller has locked.
type deletions struct {
	// added is how levels are handed over without waiting for the keeper.
	mu    sync.Mutex
	added []*history.Level

	byKey      map[string]*history.Level
	perHistory map[history.Key]int
}

func (d *deletions) add(l *history.Level) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.added = append(d.added, l)
}

// all returns the levels by the keys of their records.
func (d *deletions) all() map[string]*history.Level {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.added {
		if l.Stored.Version == "" && !l.Stored.Unsure {
			continue
		}
		if d.byKey[keyOf(l)] == nil {
			d.perHistory[l.History.Key]++
		}
		d.byKey[keyOf(l)] = l
	}
	d.added = nil
	return d.byKey
}

func (d *deletions) drop(key string) {
	l := d.all()[key]
	if l == nil {
		return
	}
	delete(d.byKey, key)
	if d.perHistory[l.History.Key]--; d.perHistory[l.History.Key] == 0 {
		delete(d.perHistory, l.History.Key)
	}
}

// holdBack reports whether a level's record must wait for a delete. One that has come back
// waits for its old record to go. One that tells of a reset waits for all that the reset
// deleted, or a crash could leave it beside old history for good.
func (d *deletions) holdBack(l *history.Level) bool {
	h := l.History
	return d.all()[keyOf(l)] != nil || (l.Depth == history.WorkloadDepth && h.ResetAt > 0 && d.perHistory[h.Key] > 0)
}
