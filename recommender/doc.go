// Package recommender tells a controller what each container should request.
//
// Feed a [Recommender] with [Recommender.Observe] and [Recommender.ObserveOOM], and
// ask it with [Recommender.Recommend] or [Recommender.Ask]. [Estimate.Request] turns the
// answer into what may be requested. A recommender keeps history for each
// container of a workload at several levels: the workload, the node class, for
// DaemonSets and static pods the node, and by policy a StatefulSet's pod. An answer
// comes from the most specific level that has earned trust. For a class without
// history it is predicted from how need follows node size in the others.
//
// The caller supplies all time, and the same samples in the same order give the same
// answers. Nothing logs, panics or starts a goroutine. Only [Recommender.Expire] and
// [Recommender.Reset] delete history, so a long-lived caller should run Expire now and then.
//
// # The route of a sample
//
//	observe.go                   checks it, and finds its container's history
//	internal/history/observe.go  finds its pod, and the time that it newly covers
//	internal/history/time.go     rules on its time
//	internal/history/watch.go    notes its revision and its template
//	internal/history/memory.go   looks for leaks, and usage that follows its bound
//	internal/estimate/track.go   adds it to each of the pod's levels
//	internal/estimate/need.go    works out a level's need, when a half hour ends
//	internal/estimate/hysteresis.go    keeps the answer still until a change pays
//
// # The route of an answer
//
//	recommend.go  lists the stages, and says whether the answer is ready
//	levels.go     chooses among the levels and a prediction
//	runs.go       sizes a job from its runs
//	loop.go       applies what revisions, kills and the ceiling call for
//	bounds.go     applies the template's and the policy's bounds
package recommender
