package recommender

import (
	"math"
	"time"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
)

// Query is a question for [Recommender.Ask]. Only Container is required.
type Query struct {
	Container Container
	// Policy is laid over the workload's for this answer. Nil means no change.
	// Its KeyBy chooses among the levels that have been kept, and adds none.
	Policy *Policy
	// Template is what the container's pod template gives it. Zero means the latest
	// that samples stated or, without any, the first sizes that they did.
	Template Resources
	// Revision is the release to size, as in [Sample.Revision]. Empty means the latest observed.
	Revision string
	// RestartPolicy is the pod's. "Never" and "OnFailure" make it a job, which counts runs and takes larger
	// steps after a kill. Empty leaves that to its kind, and to whether a [Sample.WholeRun] has been observed.
	RestartPolicy string
	// Time is when the request would take effect, for a policy that follows the
	// clock. Leave it zero for a pod that cannot be resized, to get one size for all hours.
	Time time.Time
}

// Resources is a container's requests and limits, in cores and bytes. Zero means none.
type Resources struct {
	CPURequest, CPULimit       float64
	MemoryRequest, MemoryLimit float64
}

// sizes rounds CPU to millicores, as Kubernetes keeps it. Two ways to turn 1529m into cores differ in the last bit, which must not pass for an edit.
func (r *Resources) sizes() history.Sizes {
	whole := func(cores float64) float64 { return math.RoundToEven(cores*1000) / 1000 }
	return history.Sizes{
		estimate.CPU:    {Request: whole(r.CPURequest), Limit: whole(r.CPULimit)},
		estimate.Memory: {Request: r.MemoryRequest, Limit: r.MemoryLimit},
	}
}
