// Package simulate runs a cluster in simulated time, so that a policy can be
// tried on workloads that share nodes and react to what they are given.
//
// A [Scenario] describes the workloads and the nodes. [BuiltIn] returns some that
// have broken rightsizers, and package recording makes one from real usage. [Run] has a
// real [sizer.Sizer] observe, admit and resize the pods, with any recommender behind
// it, and returns the harm and the bill. It plays the rest of the cluster:
//
//   - The scheduler packs pods by their requests. A provisioner adds nodes for those
//     that fit nowhere, and removes the nodes that it can empty.
//   - A CPU limit throttles, and a node that is short shares its CPU by request.
//   - A container that needs more than its memory limit is killed. A node that is
//     out of memory evicts the pods that are furthest over their requests.
//   - A resize waits until its node has room.
//   - Usage is sampled once a step, as the metrics API would: mean CPU and the
//     working set, without peaks or throttling, and only of a container that runs.
//
// The same scenario, options and seed give the same result.
package simulate
