// Package throttling says when a CPU limit holds a container back.
package throttling

// Pinned reports whether mean usage is as near to its limit as it gets. A limit of zero is none.
func Pinned(cores, limit float64) bool { return limit > 0 && cores >= 0.97*limit }

// Heavy reports whether a share of throttled CFS periods is worth acting on.
func Heavy(share float64) bool { return share >= 0.25 }
