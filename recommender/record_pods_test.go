package recommender

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStoredPeakMayBeNoMoreThanASampleCanState(t *testing.T) {
	for bytes, want := range map[float32]error{maxValue: nil, roundedUp(maxValue + 1): ErrDamagedRecord} {
		d := decoder{data: encoder(nil).pod(&pod{peak: openPeak{bytes: bytes}})}
		d.pod()
		assert.ErrorIs(t, d.err, want)
	}
}
