// Package sizer decides what is done to a pod: what a new one gets, and whether
// a running one is left alone, resized or replaced.
//
// A [Sizer] holds no client. It reads a [Cluster], which an informer cache or a
// [Snapshot] serves, and the caller supplies the time. [Sizer.Resolve] turns a
// pod into a [Subject], which has the three calls:
//
//   - [Subject.Observe] and [Subject.ObserveStatus] record usage and failures.
//   - [Subject.Admit] sizes a pod that is being created.
//   - [Subject.Decide] looks at one that exists, and [Sizer.Send] carries that out.
//
// [Sizer.ResolveTemplate] stands in for Resolve where there is no pod yet, and
// [Sizer.Daemons] answers a node provisioner. All of them size in the same way.
// The job example sizes and retries runs, and package sizertest has pods for tests.
//
// With any error the pod is to be left as it is. What the [Brakes] must remember
// is kept in the pod's [StateAnnotation], so that another process can take over.
//
// # The route of a pod that exists
//
//	subject.go    finds its workload, mode and policy
//	facts.go      reads the pod, its state and its targets, once
//	decide.go     lists the rules in order, each with its gates
//	rules_*.go    propose what to do
//	gates.go      pass, trim or hold a proposal, as do brakes.go and eviction.go
//	commit.go     makes it a decision, with the pod's new state
//	send.go       carries it out
package sizer
