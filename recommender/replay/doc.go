// Package replay scores a recommender on recorded usage, so that a policy can
// be tried on past history before it is trusted.
//
// A [Scorer] takes samples in time order and applies these rules:
//
//  1. Time is cut into UTC hours. For each container with a sample in an hour,
//     the [Candidate] is asked once, having seen only earlier hours. Then it is
//     shown that hour's samples.
//  2. A container's first answer becomes its request. A later one replaces the
//     request only if it differs from it by 10% or more; that is a change. No
//     answer counts as an answer of zero.
//  3. A workload's first 48 clock hours, counted from the hour of its first
//     sample, are shown but not asked about or scored.
//
// A container here is one container of one pod. Usage is taken as recorded: a
// replay cannot tell what throttling or an OOM kill would have done to it.
package replay
