package feedback

// growthFactor is how many times its template's memory a container may be raised to.
const growthFactor = 4

// Size is a container's memory before podfit changed it, in bytes: the template's,
// or else the first that was seen. Zero is none or unknown.
type Size struct{ Request, Limit float64 }

// Note takes the sizes that a container had. One that is more than a step past the
// ceiling cannot be podfit's doing, so somebody has changed the template.
func (o *Size) Note(request, limit float64) {
	if request > killStep*growthFactor*o.Request && (o.Limit == 0 || limit == 0) {
		o.Request = request
	}
	if limit > killStep*growthFactor*o.Limit {
		*o = Size{request, limit}
	}
}

// Ceiling is the most that the limit may be raised to or, without one, that kills
// may raise the request to.
func (o Size) Ceiling() float64 {
	if o.Limit > 0 {
		return growthFactor * o.Limit
	}
	return growthFactor * o.Request
}
