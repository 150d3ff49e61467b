// Package scale holds the tests and benchmarks that run a recommender on a
// whole synthetic cluster, with bbolt behind it.
package scale
