// Package podfit tells a Kubernetes controller what CPU and memory each pod should request.
// It has no code of its own. Import the package for what you hold.
//
// # Pods
//
// Start with [github.com/podfit/podfit/target/sizer]. It observes a pod, sizes it at creation, says
// when to resize it, and sizes the runs of a job and their retries. Test your use of it, without a
// cluster, with [github.com/podfit/podfit/target/sizer/sizertest].
//
// The sizer is built from two packages, which suit a program that has brakes of its own:
// [github.com/podfit/podfit/target] finds a pod's workload and node class, and
// [github.com/podfit/podfit/target/fit] turns an answer into resources that the API server accepts.
//
// # Names and numbers
//
// [github.com/podfit/podfit/recommender] takes usage and gives estimates, and knows nothing of pods.
// Its Estimate.Request is the one call from an estimate to what may be requested. Its Policy is how
// every package is told to size a workload.
//
// For a number of workers, rather than their size, use [github.com/podfit/podfit/recommender/pool].
//
// # History
//
// Nothing is lowered before a week has been seen, so give a recommender the history that you have:
//
//   - from Prometheus, with [github.com/podfit/podfit/recommender/prometheus]
//   - from CSV, with [github.com/podfit/podfit/recommender/trace]
//   - from the Vertical Pod Autoscaler, with [github.com/podfit/podfit/recommender/checkpoint]
//
// To keep it across restarts, give the recommender a [github.com/podfit/podfit/storage.Store]:
//
//   - a file, with [github.com/podfit/podfit/storage/bolt]
//   - ConfigMaps, with [github.com/podfit/podfit/storage/configmap]
//   - PostgreSQL, with [github.com/podfit/podfit/storage/postgres]
//   - your own, checked by [github.com/podfit/podfit/storage/storagetest]
//
// # Trying a policy
//
// [github.com/podfit/podfit/recommender/replay] scores one on recorded usage.
// [github.com/podfit/podfit/target/simulate] runs a cluster whose workloads react to their size.
package podfit
