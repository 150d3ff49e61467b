package e2e

import "testing"

// TestController shares one control plane. Each scenario has its own namespace
// and nodes, and can be run alone. All usage is synthetic.
func TestController(t *testing.T) {
	w := newWorld(t)
	t.Run("one leader", func(t *testing.T) {
		s := scenario{w, w.startReplica(t)}
		s.leader.awaitLead(t)
		w.routeWebhook(t, s.leader)
		t.Run("sizing", func(t *testing.T) {
			for name, test := range map[string]func(*testing.T){
				"a DaemonSet gets a size for each instance type and a prediction for a new one":   s.daemonSetAcrossTypes,
				"twin CronJobs with the same labels get their own sizes":                          s.twinCronJobs,
				"a static pod is reported and untouched while others are served":                  s.staticPod,
				"a running pod is resized in its QoS class and an OOM kill raises its memory":     s.resizeInPlace,
				"a LimitRange and a quota never cost a DaemonSet its pod":                         s.limitRangeAndQuota,
				"a Pending pod that does not fit its node is shrunk":                              s.pendingPod,
				"a pod that may go anywhere leaves room for the DaemonSets":                       s.roomForDaemons,
				"a new pod fits beside its neighbours but for those that are leaving":             s.leavingNeighbour,
				"annotations choose the mode and the policy":                                      s.annotations,
				"a kill counts although its pod is deleted at once":                               s.killedAndDeleted,
				"a sidecar that a later webhook injects is sized, and nothing twice":              s.laterInjector,
				"a workload shows its targets and saving, and can be restored and reset":          s.summaryRestoreAndReset,
				"a steady workload gets no more events or statuses, and a deleted one no metrics": s.quietAndDeleted,
				"an init container's OOM loop is a warning in mode report":                        s.oomLoopOfInitContainer,
				"a shrink that a kill follows is undone, with a warning":                          s.revertedShrink,
				"kills that only a new pod can end are a warning":                                 s.killsNeedNewPod,
				"restarts come one at a time, within a disruption budget":                         s.disruptionBudget,
				"kubectl podfit plan follows a Deployment's policy from the documented dump":      s.planFromTheDocumentedDump,
				"kubectl podfit status shows a workload's sizes":                                  s.statusThroughKubectl,
				"a Guaranteed pod that is not lowered promises no saving":                         s.guaranteedSavesNothing,
				"a need that no pod can be given is a warning in every mode and at admission":     s.cappedInEveryMode,
				"a workload between two pods keeps its warnings":                                  s.warningsWithoutPods,
				"a workload whose policy was never valid is only reported on":                     s.neverValid,
				"an HPA is found and honoured":                                                    s.horizontalAutoscaler,
				"a StatefulSet keyed by pod gets a size for each":                                 s.keyedByPod,
			} {
				t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
			}
		})
		t.Run("one switch pauses every change", s.pause)
		t.Run("a follower admits from its cache and reloads its certificate", s.follower)
		t.Run("the next leader gives the answers of one that was killed", s.failover)
	})
	t.Run("brakes outlive their leader", w.brakesAcrossLeaders)
	t.Run("mode auto evicts within a disruption budget, and goes on after a refusal", w.eviction)
	t.Run("the last good policy outlives a typo and a restart", w.typoAndRestart)
	t.Run("the cluster's policy is layered, reloaded, and outlives a typo and a restart", w.clusterPolicy)
	t.Run("by default nothing is lowered for a week, and the status says until when", w.firstWeek)
	t.Run("history outlives a restart in a file", w.restartWithBolt)
	t.Run("history outlives a restart in PostgreSQL", w.restartWithPostgres)
	t.Run("a workload that opts in gets its past from Prometheus while the metrics API is down", w.backfill)
	t.Run("flags group bare pods, name roles and choose the class labels", w.groupsAndClasses)
	t.Run("a boost is given back, and a request follows the clock", w.boostAndClock)
	t.Run("the ceiling, a leak and throttling are warnings", w.warningsFromHistory)
	t.Run("the chart's dashboard and alerts find their series in Prometheus", w.monitoring)
	t.Run("the API server and the controller accept the chart with every value set", w.chartWithEveryValue)
	t.Run("an operator sizes its own pods, and its CRD refuses a misspelt policy", w.operator)
	t.Run("plan, the webhook and a provisioner agree on random pods", w.agreement)
	t.Run("kubectl and kustomize accept the patches of podfit recommend", w.patches)
	t.Run("random pods that are accepted are still accepted when fitted", w.randomPods)
}

type scenario struct {
	*world
	leader *replica
}
