package kinds

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACustomKindGoesByItsName(t *testing.T) {
	for kind, want := range map[string]Traits{
		"MPIJob": Job, "Job.batch.volcano.sh": Job, "CronWorkflow": Job, "JobSet": Job,
		"StatefulSet.apps.kruise.io": NamedPods, "JobQueue": 0, "": 0,
	} {
		assert.Equal(t, row{traits: want}, lookUp(kind), kind)
	}
}

func TestAKindIsAnyOfSeveralTraits(t *testing.T) {
	assert.True(t, Is("DaemonSet", Job|PerNode))
	assert.False(t, Is("Deployment", Job|PerNode))
}
