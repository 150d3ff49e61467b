package target

import "errors"

var (
	// ErrOwnerNotFound means that a pod's ReplicaSet or Job is gone, is not in
	// the cache yet, or has been replaced by another of the same name.
	ErrOwnerNotFound = errors.New("owner not found")
	// ErrOwnerForbidden means that the caller may not read a ReplicaSet or Job.
	ErrOwnerForbidden = errors.New("owner may not be read")
	// ErrOwnerCycle means that a pod's owners own each other.
	ErrOwnerCycle = errors.New("owners form a cycle")
	// ErrNoWorkload means a pod that has no owner, no group and no name yet.
	ErrNoWorkload = errors.New("pod has no owner, no grouping label and no name")

	// ErrStaticPod is the [Target.Unchangeable] of a static pod. No function
	// returns it, because such a pod resolves and gets recommendations.
	ErrStaticPod = errors.New("a static pod changes only through its manifest on the node")

	// ErrInvalidReference means a workload reference that lacks a part, or puts
	// a built-in kind in the wrong API group.
	ErrInvalidReference = errors.New("invalid workload reference")
	// ErrNoPods means a workload reference that matches no pod.
	ErrNoPods = errors.New("no pod matches")
)
