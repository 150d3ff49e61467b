package testbed

import "syscall"

// dieWithParent covers a test that times out or is killed, and so runs no cleanups.
func dieWithParent(attributes *syscall.SysProcAttr) {
	attributes.Pdeathsig = syscall.SIGKILL
}
