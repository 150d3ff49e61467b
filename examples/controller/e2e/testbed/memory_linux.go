package testbed

import (
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

// PeakMemory returns the most bytes that the running process has had resident.
func (p *Process) PeakMemory(tb testing.TB) float64 {
	process, err := procfs.NewProc(p.command.Process.Pid)
	require.NoError(tb, err)
	status, err := process.NewStatus()
	require.NoError(tb, err)
	return float64(status.VmHWM)
}
