package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func deployment(name, spec string) string {
	return object("Deployment", name, "", "spec: {template: {spec: {"+spec+"}}}")
}

func withStatus(name, mode, fields string) string {
	status := `{"updated": "2026-01-05T00:00:00Z", "mode": "in-place", "pods": 3, ` + fields + `"targets": [{"pod": "image-1234", "containers": [{"name": "app",
		"cpu": {"state": "ready", "template": "1", "request": "500m", "target": "250m", "upper": "300m"}, "memory": {"state": "uncontrolled"}}]}]}`
	return annotated(deployment(name, app("")), fmt.Sprintf("podfit.io/mode: %s, podfit.io/status: %q", mode, status))
}

func TestStatusShowsEachWorkloadWithWarningsFirst(t *testing.T) {
	objects := strings.Join([]string{
		deployment("aside", app("limits: {cpu: 2}")), object("ReplicaSet", "web-1", "Deployment/web", ""), object("Job", "a-1", "CronJob/a", ""),
		withStatus("web", "in-place", ""),
		withStatus("young", "in-place", `"paused": true, "readyAt": "2026-01-09T10:00:00Z", `),
		withStatus("leaky", "in-place", `"warnings": [{"kind": "MemoryLeak", "container": "app", "message": "it climbs\u001b"}], `),
		withStatus("typo", "inplace", ""),
		withStatus("slow", "in-place", `"saved": {"cpu": "1e-999999999"}, `),
		annotated(deployment("unseen", app("")), "podfit.io/mode: report"),
	}, "\n---\n")
	assert.Regexp(t, strings.Join([]string{
		`CPU TEMPLATE +CURRENT +TARGET .*`,
		`shop +Deployment/leaky +in-place +3 +yes +app +1 +500m +250m +- +- +- +MemoryLeak: app: it climbs\\x1b`,
		`shop +Deployment/slow .* cannot be read: .*`,
		`shop +Deployment/typo .* its mode is set to inplace, .*`,
		`shop +Deployment/unseen +report .* the controller has written no status.*`,
		`shop +Deployment/web +in-place +3 +yes .*`,
		`shop +Deployment/young +in-place \(paused\) +3 +about 2026-01-09 10:00 UTC .*`,
		`shop +Deployment/aside +off +app +2 +- .*`,
		`\nOpted in: 6 of 7 workloads`,
	}, "\n"), succeed(t, objects, "status", "--objects", "-").stdout)

	var decoded struct {
		Workloads []struct {
			Workload, Mode, ReadyAt string
			Ready                   bool
		}
	}
	require.NoError(t, json.Unmarshal([]byte(succeed(t, objects, "status", "--objects", "-", "-o", "json").stdout), &decoded))
	assert.Equal(t, "[{web in-place  true} {young in-place 2026-01-09T10:00:00Z false} {aside off  false}]", fmt.Sprint(decoded.Workloads[4:]))
	assert.Contains(t, succeed(t, objects, "status", "--objects", "-", "-n", "blog").stderr, "found no deployments")
}

func TestStatusShowsAModeThatTheWorkloadInherits(t *testing.T) {
	inherits := strings.Replace(withStatus("web", "none", ""), "podfit.io/mode: none, ", "", 1)
	assert.Regexp(t, `web +in-place +3 +yes .* -\n`, succeed(t, inherits, "status", "--objects", "-").stdout)
	assert.Regexp(t, `web +off `, succeed(t, withStatus("web", `"off"`, ""), "status", "--objects", "-").stdout)
}

func TestStatusSaysWhereATargetSavesNothing(t *testing.T) {
	table := func(recommended string) string {
		return succeed(t, withStatus("web", "in-place", `"template": {"cpu": "3"}, "recommended": {"cpu": "`+recommended+`"}, `), "status", "--objects", "-").stdout
	}
	assert.Contains(t, table("3"), "new pods keep the template's CPU request")
	assert.NotContains(t, table("750m"), "keep")
}

func TestStatusSaysWhatToDoWithoutKubectl(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	podfit(t, "", "status").requireFailure(t, "give a dump to --objects")
	podfit(t, "", "status", "--objects", "-", "--context", "a").requireFailure(t, "choose a cluster")
}

func TestAsAPluginTheHelpNamesKubectl(t *testing.T) {
	defer func(own string) { os.Args[0] = own }(os.Args[0])
	assert.Regexp(t, `^podfit version \S+\n$`, succeed(t, "", "--version").stdout)
	os.Args[0] = "/usr/local/bin/kubectl-podfit"
	assert.Contains(t, succeed(t, "", "status", "--help").stdout, "kubectl podfit status [flags]")
}
