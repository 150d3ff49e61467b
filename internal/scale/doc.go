// Package scale is a whole synthetic cluster, and the tests and benchmarks that run a recommender on it.
package scale
