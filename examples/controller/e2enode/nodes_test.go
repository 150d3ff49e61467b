package e2enode

import "testing"

// TestRealNodes runs all scenarios side by side, each in a namespace of its own.
func TestRealNodes(t *testing.T) {
	c := startCluster(t)
	c.startPrometheus(t)
	for name, test := range map[string]func(scenario){
		"an OOM loop ends with one step or a new pod":               oomLoop,
		"one kill raises a running pod's limit by one step":         oneKill,
		"an init container's OOM loop is reported and then mended":  initOOMLoop,
		"a shrink that a kill follows is undone":                    killAfterShrink,
		"an old kill does not undo a limit that was raised by hand": raisedByHand,
		"a Guaranteed pod's next start survives":                    unseenStart("cpu=100m memory=256Mi"),
		"a Burstable pod's next start survives":                     unseenStart("cpu=50m memory=256Mi"),
		"a steady pod stops being resized":                          steadyPod,
		"a step in CPU takes one or two resizes":                    cpuStep,
		"a Guaranteed pod with spare CPU needs no new pod":          spareCPU,
		"an HPA is found and keeps its one replica":                 withHPA,
		"resizes that restart go one at a time":                     restartsInTurn,
		"a pod is not restarted merely to shrink":                   noRestartToShrink,
		"the boost halves a slow start and is given back":           startupBoost,
		"a short job is sized after a few runs":                     shortJob,
		"recommend finds the known usage in Prometheus":             knownUsageInPrometheus,
		"recommend sizes a short job from Prometheus":               shortJobInPrometheus,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newScenario(t, c))
		})
	}
}
