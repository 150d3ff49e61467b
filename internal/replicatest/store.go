package replicatest

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/podfit/podfit/storage"
)

var errCut = errors.New("the call was cut off")

// unsteady stands before a real store, and has it fail in the ways that the contract allows.
type unsteady struct {
	storage.Store
	random *rand.Rand
	// budget is how many more changes, or records of a scan, get through. A negative one has no end.
	budget int
	// room is the most that the records' sizes may add up to. Zero has no end.
	room  int
	sizes map[string]int
	// meanwhile, if set, is called once in the middle of the next write or scan.
	meanwhile func()
}

// largestSize is the most that a record counts for, so that a test can tell what will fit.
const largestSize = 2000

func sizeOf(c storage.Change) int { return min(len(c.Value), largestSize) }

func (u *unsteady) interleave() {
	if call := u.meanwhile; call != nil {
		budget := u.budget
		u.meanwhile, u.budget = nil, -1
		call()
		u.budget = budget
	}
}

// Write makes the changes in a random order.
func (u *unsteady) Write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	results := slices.Repeat([]storage.Result{{Err: errCut}}, len(changes))
	order := u.random.Perm(len(changes))
	cut := u.budget >= 0 && u.budget <= len(order)
	if cut {
		order = order[:u.budget]
	}
	if u.budget >= 0 {
		u.budget -= len(order)
	}
	middle := u.random.IntN(len(order) + 1)
	for _, some := range [][]int{order[:middle], order[middle:]} {
		if err := u.writeSome(ctx, changes, some, results); err != nil {
			return nil, err
		}
		u.interleave()
	}
	if cut && u.random.IntN(2) == 0 {
		return nil, errCut
	}
	return results, nil
}

func (u *unsteady) writeSome(ctx context.Context, changes []storage.Change, some []int, results []storage.Result) error {
	used := 0
	for _, size := range u.sizes {
		used += size
	}
	var places []int
	var fitting []storage.Change
	for _, i := range some {
		c := changes[i]
		growth := sizeOf(c) - u.sizes[c.Key]
		if u.room > 0 && !c.Delete && !c.UseReserve && growth > 0 {
			if used+growth > u.room {
				results[i].Err = storage.ErrFull
				continue
			}
			used += growth
		}
		places, fitting = append(places, i), append(fitting, c)
	}
	made, err := u.Store.Write(ctx, fitting)
	for j, result := range made {
		switch results[places[j]] = result; {
		case result.Err != nil:
		case fitting[j].Delete:
			delete(u.sizes, fitting[j].Key)
		default:
			u.sizes[fitting[j].Key] = sizeOf(fitting[j])
		}
	}
	return err
}

// Scan is no snapshot: some records are from before whatever happens meanwhile, and some from after.
func (u *unsteady) Scan(ctx context.Context, visit func(storage.Record) error) error {
	var found []storage.Record
	early := map[string]bool{}
	for _, first := range []bool{true, false} {
		var all []storage.Record
		err := u.Store.Scan(ctx, func(r storage.Record) error {
			r.Value = bytes.Clone(r.Value)
			all = append(all, r)
			return nil
		})
		if err != nil {
			return err
		}
		// A store's own order would make a seed give different runs.
		slices.SortFunc(all, func(a, b storage.Record) int { return strings.Compare(a.Key, b.Key) })
		whole := first && u.meanwhile == nil
		for _, r := range all {
			if whole || (first && u.random.IntN(2) == 0) || (!first && !early[r.Key]) {
				found, early[r.Key] = append(found, r), true
			}
		}
		if whole {
			break
		}
		u.interleave()
	}
	u.random.Shuffle(len(found), func(i, j int) { found[i], found[j] = found[j], found[i] })
	for i, r := range found {
		if i == u.budget {
			return errCut
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}
