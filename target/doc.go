// Package target tells which workload a pod belongs to and which nodes it may
// run on, so that a controller, which holds a pod, can ask a recommender, which
// takes keys.
//
// Sizing a pod is three calls: [Resolver.Resolve], [Target.Recommend], and one
// of package fit's. [Target.Ask] is Recommend for a caller that also knows the
// policy, the template or the time. A sampler resolves in the same way, and then
// observes [Target.Container] with [NewSample], and calls [Target.ObserveOOMKills].
//
// The package holds no client and no state. It reads owners and nodes through
// the functions of a [Resolver], which an informer cache can serve.
package target
