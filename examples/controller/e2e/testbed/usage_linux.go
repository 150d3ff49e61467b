package testbed

import (
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// Usage returns the CPU time of the running process so far, and the most bytes that it has had resident.
func (p *Process) Usage(tb testing.TB) (cpuSeconds, peakBytes float64) {
	process, err := procfs.NewProc(p.command.Process.Pid)
	require.NoError(tb, err)
	stat, err := process.Stat()
	require.NoError(tb, err)
	status, err := process.NewStatus()
	require.NoError(tb, err)
	return stat.CPUTime(), float64(status.VmHWM)
}
