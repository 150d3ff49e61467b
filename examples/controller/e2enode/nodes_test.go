package e2enode

import "testing"

// TestRealNodes runs all scenarios side by side, each in a namespace of its own.
func TestRealNodes(t *testing.T) {
	c := startCluster(t)
	c.startPrometheus(t)
	// The switch stops every workload, so this one runs alone.
	t.Run("a template that is too small stays a warning while paused", func(t *testing.T) { pausedAfterRaise(newScenario(t, c)) })
	for name, test := range map[string]func(scenario){
		"an OOM loop ends with one step or a new pod":                         oomLoop,
		"one kill raises a running pod's limit by one step":                   oneKill,
		"an init container's OOM loop is reported and then mended":            initOOMLoop,
		"a shrink that a kill follows is undone":                              killAfterShrink,
		"an old kill does not undo a limit that was raised by hand":           raisedByHand,
		"a Guaranteed pod's next start survives":                              unseenStart("cpu=100m memory=256Mi"),
		"a Burstable pod's next start survives":                               unseenStart("cpu=50m memory=256Mi"),
		"a steady pod stops being resized":                                    steadyPod,
		"a step in CPU takes one or two resizes":                              cpuStep,
		"a Guaranteed pod with spare CPU needs no new pod":                    spareCPU,
		"an idle service keeps the request that its HPA measures against":     idleUnderHPA,
		"with hpaTargetPercent the request falls and the HPA adds no replica": withHPATarget,
		"an idle service that was cut still starts on a saturated node":       startOnSaturatedNode,
		"a saturated node shares its CPU as the simulator does":               sharingAsSimulated,
		"no CPU limit falls while no start has been seen":                     limitBeforeAnyStart,
		"a template that is raised is obeyed":                                 raisedTemplate,
		"helm upgrade brings a policy without a restart or a new certificate": policyByUpgrade,
		"a limit that the process reads is not lowered":                       readsItsLimit,
		"a request that the process reads is not lowered":                     readsItsRequest,
		"a volume in memory keeps its room":                                   memoryVolume,
		"a state that was copied into the template is ignored":                copiedState,
		"pods go through unchanged once sized ones are refused":               refusedByPolicy,
		"a typo in the policy keeps a raised limit and its warning":           typoInPolicy,
		"a pod that a full node keeps short is a warning":                     shortOnFullNode,
		"a restore that a full node defers still counts as saved":             restoreOnFullNode,
		"mode auto evicts one at a time within a disruption budget":           evictionWithinBudget,
		"resizes that restart go one at a time":                               restartsInTurn,
		"a pod is not restarted merely to shrink":                             noRestartToShrink,
		"the boost halves a slow start and is given back":                     startupBoost,
		"a short job is sized after a few runs":                               shortJob,
		"recommend finds the known usage in Prometheus":                       knownUsageInPrometheus,
		"recommend sizes a short job from Prometheus":                         shortJobInPrometheus,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newScenario(t, c))
		})
	}
}
