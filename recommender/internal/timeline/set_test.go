package timeline

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func hours(from, to Instant) Span { return Span{from * Hour, to * Hour} }

func TestASetJoinsWhatTouchesAndKeepsRealGaps(t *testing.T) {
	var s Set
	for _, span := range []Span{hours(4, 5), hours(0, 1), hours(1, 2), {5*Hour + 30*Second, 6 * Hour}} {
		s.Add(span, MaxSpans)
	}
	assert.Equal(t, []Span{hours(0, 2), hours(4, 6)}, s.AppendSpans(nil))
	assert.Equal(t, 2*Hour, s.Overlap(hours(1, 5)))
	assert.True(t, s.Contains(2*Hour))
	assert.False(t, s.Contains(4*Hour), "a span starts after From")
	end, ok := s.EndBefore(5 * Hour)
	assert.True(t, ok)
	assert.Equal(t, 2*Hour, end)
}

func TestAFullSetClosesItsShortestGap(t *testing.T) {
	s := SetOf([]Span{hours(0, 1), hours(10, 11)})
	s.Add(hours(13, 14), 2)
	assert.Equal(t, []Span{hours(0, 1), hours(10, 14)}, s.AppendSpans(nil))
}

func TestASetNeverForgetsAndNeverPassesItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s Set
		var added []Span
		limit := rapid.IntRange(1, MaxSpans).Draw(t, "limit")
		for _, start := range rapid.SliceOf(rapid.Int64Range(0, 1000)).Draw(t, "minutes") {
			span := Span{Instant(start) * Minute, Instant(start+1+start%7) * Minute}
			s.Add(span, limit)
			added = append(added, span)
		}
		require.LessOrEqual(t, len(s.AppendSpans(nil)), limit)
		for _, span := range added {
			require.Equal(t, span.Length(), s.Overlap(span))
		}
	})
}
