package fit

import (
	"slices"

	"github.com/podfit/podfit/internal/podspec"
)

// appendReasons explains each of a container's values that is not what was wanted.
func (r *podResource) appendReasons(reasons []Reason, c *containerResource) []Reason {
	if c.withdrawn && c.value != c.original {
		side := request
		if c.value[request] == c.original[request] {
			side = limit
		}
		reasons = append(reasons, r.reason(c, side, CauseWithdrawn, c.original[side]))
	}
	switch {
	case c.skipped == CauseNoData && c.role == podspec.Init:
		return reasons // most end before they are sampled
	case c.skipped != "" && c.withdrawn:
		return reasons
	case c.skipped != "":
		return append(reasons, Reason{Cause: c.skipped, Container: c.name, Resource: r.name})
	}
	wanted := pair{c.target, c.wantedLimit}
	if cause := c.reported[limit]; c.limitTooLow && slices.Contains([]Cause{CauseOOM, CauseStartup, CauseGrowth, CauseSetback, CauseNewTemplate}, cause) {
		wanted[limit] = c.original[limit]
	}
	saysCeiling := false
	for side := range limit + 1 {
		cause := c.reported[side]
		if c.value[side] == wanted[side] || wanted[side] == absent || cause == "" {
			continue
		}
		if cause != CauseRounded && side == request && c.value[side] != c.rounded {
			wanted[side] = c.rounded
		}
		reasons = append(reasons, r.reason(c, side, cause, wanted[side]))
		saysCeiling = saysCeiling || cause == CauseCeiling
	}
	if c.atCeiling && !saysCeiling {
		capped := limit
		if c.value[limit] == absent || c.value[limit] > c.policyMax.or(unbounded) {
			capped = request
		}
		reasons = append(reasons, r.reason(c, capped, CauseCeiling, absent))
	}
	return reasons
}

func (r *podResource) reason(c *containerResource, side side, cause Cause, wanted amount) Reason {
	reason := Reason{Cause: cause, Container: c.name, Resource: r.name, Limit: side == limit}
	if wanted != absent {
		reason.Wanted = r.unit.quantity(wanted)
	}
	if c.value[side] != absent {
		reason.Got = r.unit.quantity(c.value[side])
	}
	return reason
}

// appendLargeInitContainer names each init container that is not sized and needs more than
// the running pod, so that sizing the others saves less, or nothing.
func (r *podResource) appendLargeInitContainer(reasons []Reason) []Reason {
	if r.podLevel[request] != absent || r.sizedTotal(request) == absent {
		return reasons
	}
	var running, sidecars amount
	for i := range r.containers {
		if c := &r.containers[i]; c.role != podspec.Init {
			running = running.plus(c.value[request])
		}
	}
	for i := range r.containers {
		switch c := &r.containers[i]; {
		case c.role == podspec.Sidecar:
			sidecars = sidecars.plus(c.value[request])
		case c.role == podspec.Init && c.skipped != "" && sidecars.plus(c.value[request]) > running:
			reasons = append(reasons, r.reason(c, request, CauseLargeInitContainer, running-sidecars))
		}
	}
	return reasons
}
