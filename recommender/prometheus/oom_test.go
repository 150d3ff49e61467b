package prometheus_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/promtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

const (
	lastReason   = "kube_pod_container_status_last_terminated_reason"
	lastFinished = "kube_pod_container_status_last_terminated_timestamp"
	reason       = "kube_pod_container_status_terminated_reason"
	restarts     = "kube_pod_container_status_restarts_total"
)

// status is a series about the container of web("shop"), scraped every minute.
func status(name string, from, to time.Time, values promtest.Values) promtest.Series {
	own := labels{"namespace": "shop", "pod": "web-1", "container": "app"}
	if name == reason || name == lastReason {
		own["reason"] = "OOMKilled"
	}
	return promtest.Series{Name: name, Labels: promtest.Stack.StateLabels(own), From: from, To: to, Every: time.Minute, Values: values}
}

func unix(t time.Time) float64 { return float64(t.Unix()) }

// killsAre checks a backfill, and a catch-up that runs every half hour.
func killsAre(want ...recommender.OOMKill) func(*testing.T, prometheus.Config) {
	return func(t *testing.T, c prometheus.Config) {
		backfilled, _ := syncAt(t, c, later)
		var got []recommender.OOMKill
		for _, kill := range backfilled.kills {
			assert.Equal(t, "shop/Deployment/web/app", kill.String())
			assert.Equal(t, "m.small", kill.Node.Class)
			got = append(got, kill.OOMKill)
		}
		assert.Equal(t, want, got)

		var caughtUp recorder
		source := newSource(t, c)
		for _, now := range []time.Time{at(33), at(38), at(68), later} {
			_, err := source.Sync(t.Context(), now, &caughtUp)
			require.NoError(t, err)
		}
		assert.Equal(t, backfilled.kills, caughtUp.kills)
	}
}

func TestOOMKillsCountOnce(t *testing.T) {
	end, one := at(120), constant(1)
	with := func(series ...promtest.Series) []promtest.Series {
		return append(promtest.Without(twoHours(web("shop")).Series(), restarts), series...)
	}
	kill := func(minutes float64) recommender.OOMKill {
		return recommender.OOMKill{Time: at(minutes), Limit: 512 * mi}
	}
	twice := func(t time.Time) float64 { return changing(0, at(33), 1)(t) + changing(0, at(50), 1)(t) }
	sidecar := with(status(lastReason, at(30), end, one), status(lastFinished, at(30), end, constant(unix(at(29.5)))))
	for i, s := range sidecar {
		if name, found := strings.CutPrefix(s.Name, "kube_pod_container_"); found {
			sidecar[i].Name = "kube_pod_init_container_" + name
		}
	}
	sparse := status(lastReason, at(33), end, one)
	sparse.Every = 5 * time.Minute
	runScenarios(t, []scenario{
		{"at their finish times", with(
			status(lastReason, at(31), end, one), status(restarts, start, end, twice),
			status(lastFinished, at(31), end, changing(unix(at(29.5)), at(50), unix(at(49.5)))),
		), killsAre(kill(29.5), kill(49.5))},
		{"in the current state and then the last", with(
			status(reason, at(30), at(30), one), status(lastReason, at(31), end, one),
			status(restarts, start, end, changing(0, at(31), 1)), status(lastFinished, at(31), end, constant(unix(at(29.5)))),
		), killsAre(kill(29.5))},
		{"by restart count without finish times", with(
			status(lastReason, at(33), end, one), status(restarts, start, end, twice),
		), killsAre(kill(33), kill(50))},
		{"through a back-off before the restart", with(
			status(reason, at(30), at(30), one), status(lastReason, at(31), end, one), status(restarts, start, end, twice),
		), killsAre(kill(30), kill(50))},
		{"and not for a later restart of another cause", with(
			status(lastReason, at(33), at(49), one), status(restarts, start, end, twice),
		), killsAre(kill(33))},
		{"and not for a reason whose value is zero", with(
			status(lastReason, start, end, constant(0)), status(restarts, start, end, twice),
		), killsAre()},
		{"and not for a kill of unknown age", with(status(lastReason, start, end, one), status(restarts, start, end, one)), killsAre()},
		{"where the reason is missing from some scrapes", with(sparse, status(restarts, start, end, changing(0, at(33), 1))), killsAre(kill(33))},
		{"in native sidecars", sidecar, killsAre(kill(29.5))},
	})
}

func TestAnOldKillCountsOnceAgainstTheLimitOfItsTime(t *testing.T) {
	t.Parallel()
	pod := web("shop")
	pod.Containers[0].MemoryLimit = changing(256*mi, start.Add(2*day), gi)
	cluster := twoHours(pod)
	cluster.To, cluster.Scrape = start.Add(10*day), 5*time.Minute
	series := append(promtest.Without(cluster.Series(), restarts),
		status(lastReason, at(30), cluster.To, constant(1)), status(restarts, start, cluster.To, changing(0, at(30), 1)))

	seen, _ := syncAt(t, prometheus.Config{URL: promtest.Start(t, series)}, cluster.To)

	require.Len(t, seen.kills, 1)
	assert.Equal(t, recommender.OOMKill{Time: at(30), Limit: 256 * mi}, seen.kills[0].OOMKill)
}

func TestAContainerThatDiesAtOnceGetsMoreMemory(t *testing.T) {
	t.Parallel()
	job := web("shop")
	job.Owners, job.From, job.To = []string{"Job/nightly-1", "CronJob/nightly"}, at(30), at(40)
	job.Containers = []promtest.Container{{Name: "app", MemoryLimit: constant(32 * mi)}}
	series := slices.Concat(twoHours(job, web("bank")).Series(), []promtest.Series{
		status(reason, job.From, job.To, constant(1)), status("kube_pod_completion_time", job.From, job.To, constant(unix(at(29.5)))),
	})
	r, err := recommender.New(recommender.Config{})
	require.NoError(t, err)

	result, err := newSource(t, prometheus.Config{URL: promtest.Start(t, series)}).Sync(t.Context(), later, r)

	require.NoError(t, err)
	assert.Equal(t, 1, result.OOMKills)
	answer := r.Recommend(recommender.Container{Workload: recommender.NewWorkload("shop", "batch", "CronJob", "nightly"), Name: "app"})
	assert.Greater(t, answer.Memory.Target, 32.0*mi)
	assert.Equal(t, recommender.StatusNoData, answer.CPU.Status)
}
