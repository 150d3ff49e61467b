package feedback

import "github.com/podfit/podfit/recommender/internal/timeline"

// The length of a first episode. A failure may recur at any time, whereas a pod that was
// starved shows its need within hours of being served.
const (
	AfterFailure    = timeline.Week
	AfterStarvation = 4 * timeline.Hour
)

// MaxEpisodes is where the doubling ends, at 64 times the first.
const MaxEpisodes = 7

// Setback is a time without cuts, after one has done harm. Its methods take the length of a first episode.
type Setback struct {
	// Since is when the latest episode began. Stated is the time that its first report gave,
	// which no correction moves, so that a repeat is still known.
	Since, Stated timeline.Instant
	Episodes      uint8
}

// Note takes a report of harm, and says whether it begins an episode. Any other is a
// repeat, or is of a pod that has yet to get its template back.
func (s *Setback) Note(at, first timeline.Instant) bool {
	if s.Active(at, first) || (s.Episodes > 0 && at == s.Stated) {
		return false
	}
	if forgiven := s.Since + first<<MaxEpisodes; at > forgiven {
		s.Episodes = 0
	}
	*s = Setback{Since: at, Stated: at, Episodes: min(s.Episodes+1, MaxEpisodes)}
	return true
}

// Active reports whether an episode still lasts. Each is twice as long as the one before.
func (s *Setback) Active(now, first timeline.Instant) bool {
	return s.Episodes > 0 && now < s.Since+first<<(s.Episodes-1)
}
