// Package fit turns advice for a pod into requests and limits that the API
// server accepts: [Pod] at creation, [Template] for a pod template, and
// [Resize] in place.
//
// A resource changes only where its estimate is ready, or a resize of it has failed.
// Its request goes as near to the target as the policy, the limit, LimitRanges, quotas,
// pod-level resources, the node and the QoS class allow, and a [Reason] names whichever
// stood in the way. Fitting a pod that was just fitted changes nothing, though that can
// take [Options.Template] to tell what the pod started from.
//
// The functions do no I/O, and do not write to their arguments.
package fit
