package report_test

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

const mebibyte = 1 << 20

// fixed is a source whose answers do not move with the estimator.
type fixed map[recommender.Container]recommender.Recommendation

func (f fixed) Series() (series []recommender.Series) {
	for c := range f {
		level := recommender.LevelClass
		if c.Node.Class == "" {
			level = recommender.LevelWorkload
		}
		series = append(series, recommender.Series{Container: c, Level: level})
	}
	return series
}

func (f fixed) Ask(q recommender.Query) (recommender.Recommendation, error) {
	return f[q.Container], nil
}

func (fixed) Policy(recommender.Workload) *recommender.Policy { return new(recommender.Policy) }

func (fixed) Observe(recommender.Container, recommender.Sample) error { return nil }

func (fixed) ObserveOOM(recommender.Container, recommender.OOMKill) error { return nil }

func recommend(t *testing.T, source report.Source, options report.Options) *report.Recommendations {
	t.Helper()
	r, err := report.NewRecommendations(t.Context(), source, options)
	require.NoError(t, err)
	return r
}

func on(workload, class string) recommender.Container {
	return recommender.Container{Workload: recommender.Workload{Name: workload}, Node: recommender.Node{Class: class}}
}

func ready(target float64, basis recommender.Basis) recommender.Estimate {
	return recommender.Estimate{Status: recommender.StatusReady, Lower: 0.9 * target, Target: target, Upper: 2 * target, Basis: basis, Observed: 72 * time.Hour}
}

func running(c recommender.Container, cores float64) report.Running {
	return report.Running{Container: c, Requests: report.Requests{Pods: 1, CPU: recommender.Measured(cores), Largest: recommender.Resources{CPURequest: cores}}}
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, write(&out))
	return out.String()
}

func TestTheTableComparesWithCurrentRequestsAndPutsShortOnesFirst(t *testing.T) {
	unsure := ready(9, "workload")
	unsure.Status = recommender.StatusInsufficient
	source := fixed{
		on("api", ""):       {CPU: ready(0.07, "workload"), Memory: ready(100*mebibyte+1, "workload")},
		on("job", ""):       {CPU: unsure},
		on("logs", ""):      {CPU: ready(1, "workload")},
		on("logs", "large"): {CPU: ready(2, "class")},
		on("logs", "small"): {CPU: ready(0.1, "class")},
	}
	current := report.Current{
		running(on("api", "unseen"), 0.065), running(on("job", ""), 1), running(on("gone", ""), 50),
		running(on("logs", "large"), 1), running(on("logs", "small"), 0.5), running(on("logs", "small"), 1.5),
	}
	assert.Equal(t, `
WORKLOAD  NODE CLASS  PODS  CPU CURRENT  CPU NEW  MEMORY NEW  SAVING A MONTH  HISTORY  BASIS     NOTES
logs      (all)          3        1000m    1000m           -          $17.52       3d  workload  CPU under-provisioned; memory not measured; the saving is with a size for each class, which takes the controller
logs      large          1        1000m    2000m           -         -$21.90       3d  class     CPU under-provisioned; memory not measured
logs      small          2        1000m     100m           -          $39.42       3d  class     memory not measured
job                      1        1000m    1000m           -           $0.00       3d            CPU rests on insufficient data: keep the current request; memory not measured
api                      1          65m      70m       101Mi          -$0.11       3d

Saving a month: $17.41 (at $0.03 a core-hour and $0.004 a GiB-hour, the default prices)
Need a person: 1 of 3 (containers that are under-provisioned, or have a warning)
Total CPU reserved: 4.1 cores → 3.3 cores (current → recommended, -20%; 4.1 cores with one value a workload, without a controller)
`, "\n"+written(t, recommend(t, source, report.Options{Current: current, Prices: report.DefaultPrices()}).WriteTable))
}

func TestARowsBasisIsMemorysUnlessOnlyCPUHasOneOrATrend(t *testing.T) {
	for want, answer := range map[string]recommender.Recommendation{
		"class":        {CPU: ready(1, "workload"), Memory: ready(1, "class")},
		"workload":     {CPU: ready(1, "workload")},
		"trend-cores":  {CPU: ready(1, "trend-cores"), Memory: ready(1, "flat")},
		"trend-memory": {CPU: ready(1, "trend-cores"), Memory: ready(1, "trend-memory")},
	} {
		var decoded struct{ Recommendations []struct{ Basis string } }
		out := written(t, recommend(t, fixed{on("web", ""): answer}, report.Options{}).WriteJSON)
		require.NoError(t, json.Unmarshal([]byte(out), &decoded))
		assert.Equal(t, want, decoded.Recommendations[0].Basis)
	}
}

func TestNamesStayTextInASpreadsheetAndOnATerminal(t *testing.T) {
	for name, cell := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@a": "'@a", "\t=1": `\t=1`, "a;=1": "a;'=1", "a-b": "a-b", "\x1b[2J\u202e": `\x1b[2J\u202e`,
	} {
		r := recommend(t, fixed{on(name, ""): {}}, report.Options{})
		assert.Contains(t, written(t, r.WriteCSV), "\n,,"+cell+",")
		assert.NotRegexp(t, "[\t\x1b\u202e]", written(t, r.WriteTable))
	}
}

func TestJSONEscapesHiddenCharactersAndKeepsTheName(t *testing.T) {
	const name = "a\u009b2J\x7f\u202e\U000e0001é"
	out := written(t, recommend(t, fixed{on(name, ""): {}}, report.Options{}).WriteJSON)
	assert.Contains(t, out, `"a\u009b2J\u007f\u202e\udb40\udc01é"`)
	var decoded struct{ Recommendations []struct{ Workload string } }
	require.NoError(t, json.Unmarshal([]byte(out), &decoded))
	assert.Equal(t, name, decoded.Recommendations[0].Workload)
}

func TestOnlyPodsThatStillRunCountAsCurrent(t *testing.T) {
	var log report.RequestLog
	for minute := 0; minute <= 60; minute += 5 {
		for i, pod := range []string{"steady", fmt.Sprint("replaced-", minute/25)} {
			c := on("web", "")
			c.Pod = pod
			// The pods are scraped at different moments, and resized at the half hour.
			log.Observe(c, time.Unix(int64(60*(minute+i)), 0), recommender.Measured(float64(1+min(1, minute/30))), recommender.Reading{})
		}
	}
	steady, last := on("web", ""), on("web", "")
	steady.Pod, last.Pod = "steady", "replaced-2"
	assert.Equal(t, report.Current{running(last, 2), running(steady, 2)}, log.Current(nil, time.Unix(3600, 0)))
}

func TestAReplayPageDoesNotGrowWithTheReplay(t *testing.T) {
	pageSize := func(hours int64) int {
		r := report.Replay{Timeline: new(report.Timeline), Result: replay.Result{Workloads: []replay.WorkloadScore{{Workload: on("web", "").Workload}}}}
		for hour := range hours {
			usage := recommender.Measured(float64(hour % 7))
			r.Timeline.Add(replay.Decision{Time: time.Unix(hour*3600, 0), Container: on("web", ""), CPU: replay.Outcome{Request: 8, Mean: usage, Peak: usage}})
		}
		page := written(t, r.WriteHTML)
		require.Equal(t, 1, strings.Count(page, "<svg"))
		return len(page)
	}
	assert.Less(t, pageSize(1), pageSize(168))
	assert.Less(t, pageSize(24*365), pageSize(168)*5/4)
}

func TestTheTableShowsAWorkloadOnOneClassOnce(t *testing.T) {
	current := report.Current{running(on("web", "small"), 0)}
	source := fixed{on("web", ""): {CPU: ready(1, "workload")}, on("web", "small"): {CPU: ready(1, "class")}}
	table := written(t, recommend(t, source, report.Options{Current: current, Prices: report.DefaultPrices()}).WriteTable)
	assert.Regexp(t, `web +1 +none +1000m .*no CPU request`, table)
	assert.NotContains(t, table, "(all)")
}

func TestAYoungTrendIsToldFromAYoungWorkload(t *testing.T) {
	e := ready(1, recommender.BasisTrendCores)
	e.RaiseOnly = true
	table := func() string {
		return written(t, recommend(t, fixed{on("web", ""): {CPU: e, Memory: e}}, report.Options{}).WriteTable)
	}
	assert.Contains(t, table(), "  follows node cores, but the trend is young; may raise")
	e.ReadyIn = 36 * time.Hour
	assert.Contains(t, table(), "  young: no cut for another 1.5d; follows node cores\n")
}

func TestATrendKeepsItsExponent(t *testing.T) {
	predicted := ready(1, recommender.BasisTrendCores)
	predicted.Trend = recommender.Trend{Intercept: 1, Slope: 2, Exponent: 0.5}
	out := written(t, recommend(t, fixed{on("web", ""): {CPU: predicted}}, report.Options{}).WriteJSON)
	assert.Regexp(t, `"intercept": 1,\s+"slope": 2,\s+"exponent": 0.5`, out)
}

func TestEveryOutputShowsAnAnswersWarnings(t *testing.T) {
	e := ready(mebibyte, "workload")
	e.RaiseOnly, e.Throttled, e.FollowsBound, e.Leaking, e.AtCeiling = true, true, true, true, true
	r := recommend(t, fixed{on("web", ""): {CPU: e, Memory: e}}, report.Options{})
	for _, write := range []func(io.Writer) error{r.WriteJSON, r.WriteCSV} {
		assert.Regexp(t, `(?s)raiseOnly.*throttled.*followsBound.*leaking.*atCeiling`, written(t, write))
	}
	for _, write := range []func(io.Writer) error{r.WriteTable, r.WriteHTML, r.WriteYAML} {
		assert.Regexp(t, `(?s)more memory than it may be given.*leak.*holds it back.*not lower.*is held`, written(t, write))
	}
}

// clocked needs a tenth of its CPU at any time that is named.
type clocked struct{ fixed }

func (c clocked) Ask(q recommender.Query) (recommender.Recommendation, error) {
	answer := c.fixed[q.Container]
	if !q.Time.IsZero() {
		answer.CPU.Target, answer.CPU.Driver = answer.CPU.Target/10, recommender.DriverClock
	}
	return answer, nil
}

func TestAChartGetsTheSizeForAllHours(t *testing.T) {
	r := recommend(t, clocked{fixed{on("web", ""): {CPU: ready(1, "workload")}}}, report.Options{AsOf: time.Unix(60, 0)})
	assert.Regexp(t, `web +100m .*follows the clock \(1000m covers all hours\)`, written(t, r.WriteTable))
	assert.Contains(t, written(t, r.WriteYAML), "cpu: 1000m #")
}
