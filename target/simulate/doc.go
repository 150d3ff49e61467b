// Package simulate runs a workload in simulated time, so that a policy can be
// tried on usage that reacts to what it is given.
//
// A [Scenario] describes the workload with a function, and [BuiltIn] returns some
// that have broken rightsizers. [Run] creates the pods and has a real
// [sizer.Sizer] observe, admit and resize them, with any recommender behind it.
// It plays the rest of the cluster:
//
//   - A CPU limit throttles, and so does a node whose CPU other pods have taken.
//   - A container that needs more than its memory limit, or than its node has, is
//     killed. It restarts with the kubelet's back-off.
//   - Usage is sampled once a step, as the metrics API would: mean CPU and the
//     working set, without peaks or throttling, and only of a container that runs.
//   - A resize waits until its node has room. One that lands while the container
//     is down shows in the status, but the old memory limit stays in force.
//   - A pod for which the sizer asks a new one is replaced ten minutes later.
//
// A pod has one container. The same scenario, options and seed give the same result.
package simulate
