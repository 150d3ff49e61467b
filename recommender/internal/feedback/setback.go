package feedback

import "github.com/podfit/podfit/recommender/internal/timeline"

const (
	firstSetback = timeline.Week
	// MaxEpisodes is where the doubling ends, at 64 weeks.
	MaxEpisodes = 7
)

// Setback sends a resource back to its template after a pod that had less has failed.
type Setback struct {
	// Since is when the latest episode began. Stated is the time that its first failure gave,
	// which no correction moves, so that a repeat is still known.
	Since, Stated timeline.Instant
	Episodes      uint8
}

// Note takes a failure, and reports whether it begins an episode. Any other is a
// repeat, or is of a pod that has yet to get its template back.
func (s *Setback) Note(at timeline.Instant) bool {
	if s.Active(at) || (s.Episodes > 0 && at == s.Stated) {
		return false
	}
	*s = Setback{Since: at, Stated: at, Episodes: min(s.Episodes+1, MaxEpisodes)}
	return true
}

// Active reports whether the template is still the floor. Each episode doubles the wait.
func (s *Setback) Active(now timeline.Instant) bool {
	return s.Episodes > 0 && now < s.Since+firstSetback<<(s.Episodes-1)
}
