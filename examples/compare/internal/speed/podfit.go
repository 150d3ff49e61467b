package speed

import (
	"context"
	"fmt"
	"strconv"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
)

// podfitSide is a recommender with the default estimator.
type podfitSide struct {
	containers  []recommender.Container
	recommender *recommender.Recommender
	store       *discard
	handles     []*recommender.Handle
}

func newPodfitSide(f *fleet) (*podfitSide, error) {
	store := &discard{}
	r, err := recommender.New(recommender.Config{Store: store})
	return &podfitSide{containers: f.containers, recommender: r, store: store}, err
}

func (u *usage) podfitSample() recommender.Sample {
	return recommender.Sample{Time: u.at, CPU: recommender.Measured(u.cores), Memory: recommender.Measured(u.bytes)}
}

func (p *podfitSide) observe(batch []usage) error {
	for i := range batch {
		if err := p.recommender.Observe(p.containers[batch[i].container], batch[i].podfitSample()); err != nil {
			return err
		}
	}
	return nil
}

func (p *podfitSide) keepHandles() error {
	for _, c := range p.containers {
		handle, err := p.recommender.Handle(c)
		if err != nil {
			return err
		}
		p.handles = append(p.handles, handle)
	}
	return nil
}

func (p *podfitSide) observeByHandle(batch []usage) error {
	for i := range batch {
		if err := p.handles[batch[i].container].Observe(batch[i].podfitSample()); err != nil {
			return err
		}
	}
	return nil
}

// recommend asks about the container of each sample.
func (p *podfitSide) recommend(batch []usage) error {
	for i := range batch {
		c := &p.containers[batch[i].container]
		if answer := p.recommender.Recommend(*c); answer.CPU.Target <= 0 || answer.Memory.Target <= 0 {
			return fmt.Errorf("no answer for %s", c)
		}
	}
	return nil
}

// encode saves, and checks that every workload's record was written.
func (p *podfitSide) encode(ctx context.Context) error {
	before := p.store.written
	if err := p.recommender.Save(ctx); err != nil {
		return err
	}
	if written, want := p.store.written-before, len(p.containers)/podsPerWorkload; written < want {
		return fmt.Errorf("saved %d records for %d changed workloads", written, want)
	}
	return nil
}

// discard is a store that accepts every write and keeps nothing.
type discard struct{ written, batches int }

func (*discard) Scan(context.Context, func(storage.Record) error) error { return nil }

func (*discard) Get(_ context.Context, keys []string) ([]storage.Record, error) {
	records := make([]storage.Record, len(keys))
	for i, key := range keys {
		records[i].Key = key
	}
	return records, nil
}

func (d *discard) Write(_ context.Context, changes []storage.Change) ([]storage.Result, error) {
	d.written += len(changes)
	d.batches++
	version := storage.Version(strconv.Itoa(d.batches))
	results := make([]storage.Result, len(changes))
	for i := range results {
		results[i].Version = version
	}
	return results, nil
}
