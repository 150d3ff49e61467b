// Package conformance tests the library's arithmetic on pods against the scheduler's own.
// The library cannot do so itself, since k8s.io/component-helpers requires client-go.
package conformance
