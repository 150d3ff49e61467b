package fit

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// limitRangeRule is the tightest of what the LimitRanges say about one resource,
// either for each container or for the pod as a whole.
type limitRangeRule struct {
	min   amount // absent if there is none
	max   amount // absent if there is none
	ratio amount // of limit to request; absent if there is none
}

func (p *problem) readRule(kind corev1.LimitType, name corev1.ResourceName) limitRangeRule {
	r := limitRangeRule{min: absent, max: absent, ratio: absent}
	for item := range podspec.LimitRangeItems(p.opts.LimitRanges, kind) {
		r.min, r.max = max(r.min, amountIn(item.Min, name, absent)), lesser(r.max, amountIn(item.Max, name, absent))
		r.ratio = lesser(r.ratio, amountIn(item.MaxLimitRequestRatio, name, absent))
	}
	return r
}

func lesser(a, b amount) amount { return min(a.or(b), b.or(a)) }

// violation returns the first of the LimitRanger's checks that values fail, or "".
func (r *limitRangeRule) violation(values pair) Cause {
	switch {
	case values[request] < r.min, values[limit] != absent && values[limit] < r.min:
		return CauseLimitRangeMin
	case r.max != absent && (values[limit] == absent || max(values[request], values[limit]) > r.max):
		return CauseLimitRangeMax
	case r.ratio != absent && (values[request] <= 0 || values[limit] <= 0 || r.exceedsRatio(values[request], values[limit])):
		return CauseLimitRangeRatio
	}
	return ""
}

// exceedsRatio computes in floating point as the API server does, which can
// refuse a pair that is exactly at the ratio.
func (r *limitRangeRule) exceedsRatio(request, limit amount) bool {
	return float64(limit)/float64(request)*1000 > float64(r.ratio)
}

// leastRequest returns the lowest request that the ratio allows under a limit.
func (r *limitRangeRule) leastRequest(limit amount, u unit) amount {
	if r.ratio < 1000 || limit <= 0 {
		return 0
	}
	least := u.up(limit.times(1000, r.ratio))
	for least < limit && r.exceedsRatio(least, limit) {
		least += amount(u)
	}
	return least
}

// mostLimit returns the highest limit that the ratio allows over a request.
func (r *limitRangeRule) mostLimit(request amount, u unit) amount {
	if r.ratio < 1000 || request <= 0 {
		return unbounded
	}
	most := u.down(request.times(r.ratio, 1000))
	for most > request && r.exceedsRatio(request, most) {
		most -= amount(u)
	}
	return most
}
