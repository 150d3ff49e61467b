// Package recommender tells a controller what each container should request.
//
// Feed a [Recommender] with [Recommender.Observe] and [Recommender.ObserveOOM],
// and ask it with [Recommender.Recommend]. It keeps history for each container
// of a workload at up to three levels: the workload, the node class, and for
// DaemonSets and static pods the node. An answer comes from the most specific
// level that has earned trust. For a class without history it is predicted from
// how need follows node size in the others.
//
// The caller supplies all time, and the same samples in the same order give the
// same answers. Nothing logs, panics or starts a goroutine. Only
// [Recommender.Expire] drops history, so a long-lived caller should run it now
// and then.
//
// To follow a sample to an answer, read observe.go, series.go, track.go,
// estimator.go, held.go and recommend.go in that order.
package recommender
