package podstate

import (
	"time"

	"github.com/podfit/podfit/internal/podspec"
)

// MaxDoublings bounds how often the wait after a setback doubles.
const MaxDoublings = 5

// Admitted notes the size that a new pod's container gets, and the one that it keeps after any boost.
func (c *Container) Admitted(given, steady podspec.Size) {
	c.Given = given
	if given[podspec.CPU].Limit < c.Template[podspec.CPU].Limit || given[podspec.Memory].Limit < c.Template[podspec.Memory].Limit {
		c.Previous = c.Template
	}
	if steady != given {
		c.Steady = steady
	}
}

// Sent notes a resize. afterKill says that the container has lately run out of memory.
func (c *Container) Sent(to podspec.Size, at time.Time, afterKill bool) {
	if from, to := c.Given[podspec.Memory], to[podspec.Memory]; from != to {
		c.Unconfirmed = afterKill && from.Limit > 0 && to.Limit > from.Limit
	}
	for r := range podspec.Resources {
		if c.Given[r] != to[r] {
			c.Previous[r], c.ChangedAt[r] = c.Given[r], at
			c.give(r, to[r])
		}
	}
}

// Adopt takes a size that the sizer did not give as the container's, and reports whether it is one.
func (c *Container) Adopt(has podspec.Size) (differs bool) {
	for r := range podspec.Resources {
		if c.Given[r] != has[r] {
			c.give(r, has[r])
			c.StopWatching(r)
			differs = true
		}
	}
	return differs
}

// give ends the boost with any change of CPU, since giving it back would undo that change.
func (c *Container) give(r podspec.Resource, to podspec.Pair) {
	c.Given[r] = to
	if r == podspec.CPU && c.Boosted() {
		c.Steady = podspec.Size{}
		c.StopWatching(r)
	}
}

// StopWatching keeps a resource's last change from being undone.
func (c *Container) StopWatching(r podspec.Resource) {
	c.Previous[r], c.ChangedAt[r] = podspec.Pair{}, time.Time{}
	c.Unconfirmed = c.Unconfirmed && r != podspec.Memory
}

// Setback counts a change that failed, and returns until when it is not tried again.
func (s *State) Setback(now time.Time, firstWait time.Duration) time.Time {
	return backOff(&s.Setbacks, now, firstWait)
}

// NotGranted counts a resize that the API server or the kubelet turned down, and blocks its parts for
// a time. Where it had both rises and falls, the falls take the blame, so that the rises can go alone.
func (s *State) NotGranted(from, to []podspec.Size, now time.Time, firstWait time.Duration) {
	var moved [directions][podspec.Resources]bool
	for i := range from {
		for r := range podspec.Resources {
			moved[Rise][r] = moved[Rise][r] || to[i][r].Exceeds(from[i][r])
			moved[Fall][r] = moved[Fall][r] || from[i][r].Exceeds(to[i][r]) || to[i][r].LimitIsUnder(from[i][r])
		}
	}
	blamed, until := Fall, backOff(&s.Refusals, now, firstWait)
	if moved[Fall] == [podspec.Resources]bool{} {
		blamed = Rise
	}
	for r := range podspec.Resources {
		if moved[blamed][r] && until.After(s.BlockedUntil[r][blamed]) {
			s.BlockedUntil[r][blamed] = until
		}
	}
}

func backOff(count *int, now time.Time, firstWait time.Duration) time.Time {
	*count = max(*count, 0) + 1
	return now.Add(firstWait << min(*count-1, MaxDoublings))
}
