package recommender

import (
	"errors"
	"fmt"

	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/persist"
	"github.com/podfit/podfit/recommender/internal/record"
)

var (
	// ErrInvalidValue means NaN, a negative number or one above 2^50, a missing
	// time, or a name that is missing or too long.
	ErrInvalidValue = errors.New("invalid value")
	// ErrFutureTime means a time over an hour past [Config.Now].
	ErrFutureTime = errors.New("time is in the future")
	// ErrInvalidPolicy means a [Policy] that [Policy.Validate] rejects.
	ErrInvalidPolicy = errors.New("invalid policy")
	// ErrTooManySeries means that a sample would take the recommender past
	// [Config.MaxSeries].
	ErrTooManySeries = history.ErrTooManyLevels
	// ErrNoStore means a load or a save without a [Config.Store].
	ErrNoStore = errors.New("no store is configured")

	// ErrDamagedRecord means that a stored record fails its checksum or makes no sense.
	ErrDamagedRecord = record.ErrDamaged
	// ErrNewerRecord means that a later release of podfit wrote a record.
	ErrNewerRecord = record.ErrNewer
	// ErrSuperseded means that another writer's record was adopted, in place
	// of what this recommender had observed since it last saved that record.
	ErrSuperseded = persist.ErrSuperseded
	// ErrStale means that the replica which writes the store could not save all its
	// records, so the answers of one that loads them may differ from its own.
	ErrStale = persist.ErrStale
)

// RecordError is a fault in one stored record. The others are not affected.
type RecordError struct {
	Key string
	Err error
}

func (e *RecordError) Error() string { return fmt.Sprintf("record %s: %v", e.Key, e.Err) }

// Unwrap returns the cause.
func (e *RecordError) Unwrap() error { return e.Err }

// RecordErrors is what Load or Save returns when it did all its work apart
// from the records listed.
type RecordErrors []*RecordError

// Error names the first record and counts the rest.
func (e RecordErrors) Error() string {
	switch len(e) {
	case 0:
		return "no record failed"
	case 1:
		return e[0].Error()
	}
	return fmt.Sprintf("%v (and %d more)", e[0], len(e)-1)
}

// Unwrap lets errors.Is find the cause of any of the faults.
func (e RecordErrors) Unwrap() []error {
	causes := make([]error, len(e))
	for i, err := range e {
		causes[i] = err
	}
	return causes
}
