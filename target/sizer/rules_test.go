package sizer_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/target/sizer"
)

// situation is one of three ready pods with "1/0 1Gi/2Gi", which has run for two days.
type situation struct {
	mode   string  // in-place if empty
	cores  float64 // the target; 1 if zero
	state  string  // the pod's annotation, in which NOW is the time
	usage  []sizer.Usage
	change func(*world, *corev1.Pod)
}

const asTemplate = " app.template=1/0,1024Mi/2048Mi app.given=1/0,1024Mi/2048Mi "

// propose gives a proposal as its action, size and causes. It is "passes" for one that leaves the pod to the next rule.
func (s situation) propose(t *testing.T, rule sizer.Rule, gates ...sizer.Gate) string {
	w := newWorld(t, wanting(cmp.Or(s.cores, 1), 1024), app("cpu=1 memory=1Gi", "memory=2Gi"))
	w.set.Annotations[sizer.ModeAnnotation] = cmp.Or(s.mode, "in-place")
	w.scaleTo(3)
	pod := w.run()
	w.wait(2 * day)
	if s.state != "" {
		times := strings.NewReplacer("NOW", w.now.Format(time.RFC3339), "SOON", w.now.Add(time.Hour).Format(time.RFC3339), "EARLIER", w.now.Add(-time.Hour).Format(time.RFC3339))
		pod.Annotations = map[string]string{sizer.StateAnnotation: times.Replace(s.state)}
	}
	if s.change != nil {
		s.change(w, pod)
	}
	p, err := w.subject(pod).Propose(t.Context(), w.now, s.usage, rule, gates...)
	require.NoError(t, err)
	words := []string{cmp.Or(string(p.Action), "leaves")}
	if !p.Final {
		words[0] = "passes"
	}
	if p.Sizes != nil {
		words = append(words, describe(new(p.Sizes[0].Onto(corev1.ResourceRequirements{}))))
	}
	for _, reason := range p.Reasons {
		words = append(words, string(reason.Cause))
	}
	return strings.Join(words, " ")
}

func unready(w *world, pod *corev1.Pod) { w.setReady(pod, false) }
func killed(w *world, pod *corev1.Pod)  { w.killAndRestart(pod, time.Minute) }
func down(w *world, pod *corev1.Pod)    { w.kill(&pod.Status.ContainerStatuses[0]) }

// stuck has the kubelet hold on to a lower CPU request, for the given reason.
func stuck(reason string) func(*world, *corev1.Pod) {
	return func(_ *world, pod *corev1.Pod) {
		pod.Status.ContainerStatuses[0].Resources.Requests = podtest.List("cpu=250m memory=1Gi")
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: reason, Message: "cpu"})
	}
}

// crowded leaves the pod this much of its node's CPU.
func crowded(left string) func(*world, *corev1.Pod) {
	return func(w *world, _ *corev1.Pod) { w.crowd("cpu=" + left) }
}

func unplaced(since time.Duration) func(*world, *corev1.Pod) {
	return func(w *world, pod *corev1.Pod) {
		pod.Spec.NodeName = ""
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.NewTime(w.now.Add(-since)),
		}}}
		w.cluster.Set(pod)
	}
}

func all(changes ...func(*world, *corev1.Pod)) func(*world, *corev1.Pod) {
	return func(w *world, pod *corev1.Pod) {
		for _, change := range changes {
			change(w, pod)
		}
	}
}

type table map[string]struct {
	situation
	want string
}

func (rows table) run(t *testing.T, rule sizer.Rule, gates ...sizer.Gate) {
	for name, row := range rows {
		assert.Equal(t, row.want, row.propose(t, rule, gates...), name)
	}
}

func TestLeaveAloneIsForPodsThatAreNotTheSizersToChange(t *testing.T) {
	table{
		"a pod that runs": {situation{}, "passes"},
		"mode report":     {situation{mode: "report"}, "leaves Mode"},
		"paused":          {situation{change: func(w *world, _ *corev1.Pod) { w.sizer.SetPaused(true) }}, "leaves Paused"},
		"finished":        {situation{change: func(_ *world, pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }}, "leaves Finished"},
		"Kueue's":         {situation{change: func(_ *world, pod *corev1.Pod) { pod.Labels["kueue.x-k8s.io/managed"] = "true" }}, "leaves Kueue"},
	}.run(t, sizer.LeaveAlone)
}

func TestAwaitOwnWriteWaitsForTheCache(t *testing.T) {
	table{
		"nothing was sent":    {situation{cores: 2}, "passes"},
		"the cache is behind": {situation{cores: 2, change: func(w *world, pod *corev1.Pod) { w.send(pod.DeepCopy()) }}, "leaves InFlight"},
		"it has caught up":    {situation{cores: 2, change: func(w *world, pod *corev1.Pod) { w.send(pod) }}, "passes"},
	}.run(t, sizer.AwaitOwnWrite)
}

func TestWithdrawTakesBackWhatIsInfeasible(t *testing.T) {
	infeasible := stuck(corev1.PodReasonInfeasible)
	table{
		"no resize":                  {situation{}, "passes"},
		"infeasible":                 {situation{change: infeasible}, "Resize 250m/0 1Gi/2Gi Withdrawn"},
		"somebody else's, in create": {situation{mode: "create", change: infeasible}, "passes"},
		"the sizer's own, in create": {situation{mode: "create", state: "resizedAt=NOW" + asTemplate, change: infeasible}, "Resize 250m/0 1Gi/2Gi Withdrawn"},
		"deferred is not for it":     {situation{change: stuck(corev1.PodReasonDeferred)}, "passes"},
	}.run(t, sizer.Withdraw)
}

func TestEndDeferralTakesTheRoomThatThereIs(t *testing.T) {
	deferred, sent := stuck(corev1.PodReasonDeferred), "resizedAt=EARLIER"+asTemplate
	table{
		"just sent":        {situation{state: "resizedAt=NOW" + asTemplate, change: deferred}, "leaves InFlight"},
		"room for a part":  {situation{state: sent, change: all(deferred, crowded("600m"))}, "Resize 600m/0 1Gi/2Gi Withdrawn"},
		"room for nothing": {situation{state: sent, change: all(deferred, crowded("250m"))}, "passes"},
		"it seems to fit":  {situation{state: sent, change: deferred}, "passes"},
		"somebody else's":  {situation{change: all(deferred, crowded("600m"))}, "passes"},
		"mode restore":     {situation{mode: "restore", state: sent, change: deferred}, "NewPod NotInPlace"},
	}.run(t, sizer.EndDeferral)
}

func TestRestoreGoesAsFarAsAResizeCan(t *testing.T) {
	const given = " app.given=1/0,1024Mi/2048Mi "
	table{
		"another mode":       {situation{state: given + "app.template=2/0,1024Mi/2048Mi"}, "passes"},
		"as its template":    {situation{mode: "restore"}, "leaves"},
		"a cut":              {situation{mode: "restore", state: given + "app.template=2/0,1024Mi/2048Mi"}, "Resize 2/0 1Gi/2Gi Restored"},
		"an added request":   {situation{mode: "restore", state: given + "app.template=0/0,1024Mi/2048Mi"}, "NewPod NotInPlace"},
		"a rise that failed": {situation{mode: "restore", state: given + "app.template=2/0,1024Mi/2048Mi noCPURiseUntil=SOON"}, "NewPod NotInPlace"},
	}.run(t, sizer.Restore)
}

func TestMakeSchedulableIsForAPodWithoutANode(t *testing.T) {
	const raised = "app.template=500m/0,1024Mi/2048Mi app.given=1/0,1024Mi/2048Mi"
	table{
		"placed":              {situation{cores: 0.5}, "passes"},
		"above its target":    {situation{cores: 0.5, change: unplaced(0)}, "Resize 500m/0 1Gi/2Gi Unschedulable"},
		"a node may come":     {situation{state: raised, change: unplaced(5 * time.Minute)}, "leaves"},
		"no node has come":    {situation{state: raised, change: unplaced(time.Hour)}, "Resize 500m/0 1Gi/2Gi Unschedulable"},
		"within its template": {situation{change: unplaced(time.Hour)}, "leaves"},
	}.run(t, sizer.MakeSchedulable)
}

func TestEndCrashLoopAsksForANewPodThatWouldGetMore(t *testing.T) {
	const cut = "app.template=2/0,1024Mi/2048Mi app.given=1/0,1024Mi/2048Mi"
	crashing := func(w *world, pod *corev1.Pod) { w.crashLoop(pod) }
	table{
		"it runs":               {situation{cores: 2, state: cut}, "passes"},
		"after a cut":           {situation{cores: 2, state: cut, change: crashing}, "NewPod FailsAfterCut"},
		"as its template":       {situation{cores: 2, change: crashing}, "passes"},
		"a new pod is as small": {situation{state: cut, change: crashing}, "passes"},
		"killed after a raise":  {situation{state: "resizedAt=NOW app.unproven=true" + asTemplate, change: killed}, "NewPod KilledAgain"},
	}.run(t, sizer.EndCrashLoop)
}

// lowered has a memory limit that has come down from 8Gi in two steps.
const lowered = "app.template=1/0,4096Mi/8192Mi app.given=1/0,1024Mi/2048Mi app.previous=0/0,2048Mi/4096Mi app.memoryChangedAt=EARLIER "

func TestRevertGoesBackToTheTemplateAfterAKill(t *testing.T) {
	table{
		"no kill":     {situation{state: lowered}, "passes"},
		"a kill":      {situation{state: lowered, change: killed}, "Resize 1/0 4Gi/8Gi Reverted"},
		"no cut":      {situation{change: killed}, "passes"},
		"a day later": {situation{state: lowered, change: func(w *world, pod *corev1.Pod) { w.killAndRestart(pod, day) }}, "passes"},
		"mode create": {situation{mode: "create", state: lowered, change: killed}, "passes"},
	}.run(t, sizer.Revert)
}

func TestEndBoostWaitsUntilThePodIsReady(t *testing.T) {
	const boosted = asTemplate + "app.steady=100m/0,1024Mi/2048Mi"
	table{
		"no boost": {situation{}, "passes"},
		"starting": {situation{state: boosted, change: unready}, "passes"},
		"ready":    {situation{state: boosted}, "Resize 100m/0 1Gi/2Gi BoostEnded"},
	}.run(t, sizer.EndBoost)
}

func TestCorrectClassWaitsForTheLabelAndThePod(t *testing.T) {
	const unlabelled = "unlabelled=true" + asTemplate
	table{
		"sized for its class": {situation{cores: 0.1}, "passes"},
		"in one step":         {situation{cores: 0.1, state: unlabelled}, "Resize 100m/0 1Gi/2Gi NodeLabelled"},
		"no label yet":        {situation{cores: 0.1, state: unlabelled, change: func(w *world, _ *corev1.Pod) { w.node.Labels = nil }}, "passes"},
		"not ready":           {situation{cores: 0.1, state: unlabelled, change: unready}, "passes"},
		"after a setback":     {situation{cores: 0.1, state: unlabelled + "noCPUFallUntil=SOON"}, "passes"},
	}.run(t, sizer.CorrectClass)
}

func TestNearEnoughLeavesWhatIsWithinItsRange(t *testing.T) {
	policy := func(text string) func(*world, *corev1.Pod) {
		return func(w *world, _ *corev1.Pod) { w.set.Annotations[sizer.PolicyAnnotation] = text }
	}
	table{
		"at its target":           {situation{}, "leaves"},
		"near it":                 {situation{cores: 1.05}, "leaves NearEnough"},
		"under its range":         {situation{cores: 1.2}, "passes"},
		"over its range":          {situation{cores: 0.8}, "passes"},
		"a limit has yet to fall": {situation{change: policy("memory: {limit: request}")}, "passes"},
		"a resize is stuck":       {situation{change: stuck(corev1.PodReasonDeferred)}, "passes"},
	}.run(t, sizer.NearEnough)
}

func TestFollowTargetsProposesWhatIsWorthAResize(t *testing.T) {
	table{
		"near enough":     {situation{cores: 1.05}, "passes"},
		"a rise":          {situation{cores: 6}, "Resize 6/0 1Gi/2Gi"},
		"within the room": {situation{cores: 6, change: crowded("2")}, "Resize 2/0 1Gi/2Gi"},
		"mode create":     {situation{mode: "create", cores: 6}, "passes"},
	}.run(t, sizer.FollowTargets)
}

func TestAskForNewPodIsForANeedThatNoResizeMeets(t *testing.T) {
	const asks = "NewPod UnderProvisioned NotInPlace"
	table{
		"there is room":                  {situation{cores: 2}, "leaves"},
		"a full node":                    {situation{cores: 2, change: crowded("1")}, asks},
		"a little under, and calm":       {situation{cores: 1.3, usage: []sizer.Usage{usingCPU(0.9)}, change: crowded("1")}, "leaves"},
		"a little under, and using more": {situation{cores: 1.3, usage: []sizer.Usage{usingCPU(1.1)}, change: crowded("1")}, asks},
		"the rise was refused":           {situation{cores: 2, state: asTemplate + "noCPURiseUntil=SOON"}, asks},
		"the rise is deferred":           {situation{change: stuck(corev1.PodReasonDeferred)}, asks},
		"mode create, far under":         {situation{mode: "create", cores: 2}, asks},
		"mode create, a little under":    {situation{mode: "create", cores: 1.3}, "leaves Mode"},
	}.run(t, sizer.AskForNewPod)
}

func TestNotBlockedGivesWayAfterAFailure(t *testing.T) {
	table{
		"nothing has failed": {situation{state: lowered, change: killed}, "Resize 1/0 4Gi/8Gi Reverted"},
		"this has":           {situation{state: lowered + "noMemoryRiseUntil=SOON", change: killed}, "passes Setback"},
		"another has":        {situation{state: lowered + "noCPURiseUntil=SOON", change: killed}, "Resize 1/0 4Gi/8Gi Reverted"},
	}.run(t, sizer.Revert, sizer.NotBlocked)
}

func TestApplyBrakesPassesTrimsOrHolds(t *testing.T) {
	table{
		"no brake":                       {situation{cores: 2}, "Resize 2/0 1Gi/2Gi"},
		"a large step":                   {situation{cores: 6}, "Resize 4/0 1Gi/2Gi LargestStep"},
		"a step that would end in range": {situation{cores: 0.22}, "Resize 220m/0 1Gi/2Gi"},
		"a rise after a cool-down":       {situation{cores: 2, state: "resizedAt=EARLIER" + asTemplate}, "Resize 2/0 1Gi/2Gi"},
		"a fall waits longer":            {situation{cores: 0.5, state: "resizedAt=EARLIER" + asTemplate}, "passes CoolDown"},
		"a fall waits for readiness":     {situation{cores: 0.5, change: unready}, "passes Starting"},
		"by hand":                        {situation{cores: 2, state: "byHandAt=EARLIER" + asTemplate}, "passes ResizedByHand"},
		"sized pods were refused":        {situation{cores: 0.5, state: "refused=true" + asTemplate}, "passes Refused"},
	}.run(t, sizer.FollowTargets, sizer.ApplyBrakes)
}

func TestContainersRunHoldsTheResizeOfOneThatIsDown(t *testing.T) {
	table{
		"it runs":    {situation{state: lowered, change: killed}, "Resize 1/0 4Gi/8Gi Reverted"},
		"it is down": {situation{state: lowered, change: down}, "leaves ContainerDown"},
	}.run(t, sizer.Revert, sizer.ContainersRun)
}

func budgeted(status policyv1.PodDisruptionBudgetStatus, unhealthy policyv1.UnhealthyPodEvictionPolicyType) func(*world, *corev1.Pod) {
	return func(w *world, _ *corev1.Pod) {
		w.cluster.Set(&policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "all"}, Status: status,
			Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}, UnhealthyPodEvictionPolicy: &unhealthy},
		})
	}
}

var (
	brokenBudget = policyv1.PodDisruptionBudgetStatus{CurrentHealthy: 1, DesiredHealthy: 2}
	fullBudget   = policyv1.PodDisruptionBudgetStatus{CurrentHealthy: 2, DesiredHealthy: 2}
)

func TestTakeTurnKeepsToTheCapsAndRestartsAsEvictionWould(t *testing.T) {
	const goes, held = "Resize 2/0 1Gi/2Gi", "leaves DisruptionBudget"
	restarts := func(_ *world, pod *corev1.Pod) {
		pod.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer}}
	}
	sibling := func(w *world, _ *corev1.Pod) { w.send(w.run()) }
	table{
		"one other":                 {situation{cores: 2, change: sibling}, goes},
		"two others":                {situation{cores: 2, change: all(sibling, sibling)}, "leaves WorkloadCap"},
		"no restart":                {situation{cores: 2, change: budgeted(brokenBudget, "")}, goes},
		"ready, no disruption left": {situation{cores: 2, change: all(restarts, budgeted(fullBudget, ""))}, held},
		"unready, the budget holds": {situation{cores: 2, change: all(restarts, unready, budgeted(fullBudget, ""))}, goes},
		"unready, a broken budget":  {situation{cores: 2, change: all(restarts, unready, budgeted(brokenBudget, ""))}, held},
		"unready, always allowed":   {situation{cores: 2, change: all(restarts, unready, budgeted(brokenBudget, policyv1.AlwaysAllow))}, goes},
	}.run(t, sizer.FollowTargets, sizer.TakeTurn)
}

func TestMayEvictOnlyWhereThatIsSafe(t *testing.T) {
	const asks = "NewPod UnderProvisioned NotInPlace"
	auto := func(changes ...func(*world, *corev1.Pod)) situation {
		return situation{mode: "auto", cores: 2, change: all(append(changes, crowded("1"))...)}
	}
	marked := func(key, value string) func(*world, *corev1.Pod) {
		return func(_ *world, pod *corev1.Pod) { pod.Annotations = map[string]string{key: value} }
	}
	alone := func(w *world, _ *corev1.Pod) { w.scaleTo(1) }
	table{
		"mode auto":           {auto(), "Evict UnderProvisioned NotInPlace"},
		"mode in-place":       {situation{cores: 2, change: crowded("1")}, asks},
		"the only ready pod":  {auto(alone), asks + " OnlyReadyPod"},
		"the only, not ready": {auto(alone, unready), "Evict UnderProvisioned NotInPlace"},
		"another is unready":  {auto(func(w *world, _ *corev1.Pod) { w.set.Status.ReadyReplicas = 2 }), asks + " OthersNotReady"},
		"Karpenter's mark":    {auto(marked("karpenter.sh/do-not-disrupt", "true")), asks + " DoNotDisrupt"},
		"the autoscaler's":    {auto(marked("cluster-autoscaler.kubernetes.io/safe-to-evict", "false")), asks + " DoNotDisrupt"},
		"a budget":            {auto(budgeted(fullBudget, "")), asks + " DisruptionBudget"},
		"a bare pod":          {auto(func(w *world, pod *corev1.Pod) { pod.OwnerReferences, pod.Annotations = nil, w.set.Annotations }), asks + " NotReplaceable"},
	}.run(t, sizer.AskForNewPod, sizer.MayEvict)
}
