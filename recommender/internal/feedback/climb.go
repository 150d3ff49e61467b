package feedback

import "github.com/podfit/podfit/recommender/internal/timeline"

// Memory is climbing once its lowest value in two hours has risen leakRises
// times in a row. That is 16 hours, which is longer than a daily cycle climbs.
const (
	climbWindow = 2 * timeline.Hour
	leastRise   = 1.005
	leakRises   = 8
	// endlessRises is a week.
	endlessRises = 84
)

// Climb watches one pod for memory that climbs with uptime. It goes by each window's
// lowest value, which a garbage collector's sawtooth leaves alone.
type Climb struct {
	// Window numbers the open window.
	Window int32
	// Low is the open window's lowest usage, and Before that of the one before; zero
	// if the container has restarted since.
	Low, Before float32
	Rises       uint8
}

// Note takes a sample, and reports whether the pod is climbing. uptime is
// zero if unknown.
func (c *Climb) Note(at, uptime timeline.Instant, usage float32) bool {
	window := int32(at / climbWindow)
	if window != c.Window {
		switch {
		case window != c.Window+1:
			c.Rises, c.Low = 0, 0
		case c.Before == 0:
			// A leak outlives its restarts, and so does the count.
		case c.Low > c.Before*leastRise:
			c.Rises = min(c.Rises+1, endlessRises)
		default:
			c.Rises = 0
		}
		c.Window, c.Before, c.Low = window, c.Low, usage
	}
	c.Low = min(c.Low, usage)
	if uptime > 0 && uptime < climbWindow {
		c.Restart()
	}
	return c.Rises >= leakRises
}

// Endless reports whether the climb has outlasted any warm-up.
func (c *Climb) Endless() bool { return c.Rises >= endlessRises }

// Restart keeps the fall that comes with a restart from counting against a leak.
func (c *Climb) Restart() { c.Before = 0 }
