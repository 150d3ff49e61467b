//go:build !linux

package testbed

import "syscall"

// dieWithParent does nothing, as only Linux offers that.
func dieWithParent(*syscall.SysProcAttr) {}
