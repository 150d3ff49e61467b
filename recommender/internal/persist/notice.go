package persist

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/record"
)

// A notice is a note that tells followers of records that its writer could not save. It
// names the workload of one of them, so that replicas with other workloads pass it over.
const noticePrefix = "unsaved/"

func (k *Keeper) ownNotice() string { return fmt.Sprintf("%s%016x", noticePrefix, k.writer) }

// tellFollowers leaves a notice after a save that the store did not take whole. After one
// that it did, it deletes the notices, an earlier leader's too.
func (s *save) tellFollowers(ctx context.Context) error {
	i := slices.IndexFunc(s.faults, func(f Fault) bool {
		// Followers see these for themselves.
		seen := errors.Is(f.Err, ErrSuperseded) || errors.Is(f.Err, record.ErrDamaged) || errors.Is(f.Err, record.ErrNewer)
		return record.IsKey(f.Key) && !seen
	})
	if i < 0 {
		return s.deleteNotices(ctx)
	}
	key := s.ownNotice()
	if s.notes.get(key).stored != "" {
		return nil
	}
	name, _ := record.ParseKey(s.faults[i].Key) // It is a level's.
	w := name.Workload
	body := strings.Join([]string{url.PathEscape(w.Namespace), url.PathEscape(w.Kind), url.PathEscape(w.Name)}, "/")
	s.notes.edit(key, func(n *note) { n.wanted = body })
	return s.placeNotes(ctx, map[string]string{key: body})
}

// deleteNotices keeps each one wanted until it is known to be gone, in case a reply is lost.
func (s *save) deleteNotices(ctx context.Context) error {
	bodies := map[string]string{}
	for key, notice := range s.notes.under(noticePrefix) {
		if notice.wanted != "" {
			bodies[key] = ""
			s.notes.edit(key, func(n *note) { n.stored = "" })
		}
	}
	keys := slices.Collect(maps.Keys(bodies))
	err := s.placeNotes(ctx, bodies)
	for _, key := range keys {
		if _, left := bodies[key]; !left {
			s.notes.edit(key, func(n *note) { n.wanted = "" })
		}
	}
	return err
}

// workloadOf reads a notice's body.
func workloadOf(notice string) history.Workload {
	var names [3]string
	for i, name := range strings.SplitN(notice, "/", len(names)) {
		names[i], _ = url.PathUnescape(name)
	}
	return history.Workload{Namespace: names[0], Kind: names[1], Name: names[2]}
}
