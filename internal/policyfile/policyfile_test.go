package policyfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
)

func goodForms() map[string]string {
	const plain = "cpu:\n  max: 1500m\nworkloads:\n- name: web🙂\n  policy:\n    cpu: {max: 1500m, risk: low}\n"
	return map[string]string{
		"YAML":      plain,
		"saved":     "---\r\n" + strings.ReplaceAll(plain, "\n", "\r\n") + "---\r\n",
		"anchors":   "cpu: &cpu {max: 1.5}\nworkloads: [{name: web🙂, policy: {cpu: {<<: *cpu, risk: low}}}]",
		"JSON tabs": "{\n\t\"cpu\":{\"max\":1.5},\n\t\"workloads\":[{\"name\":\"web\\ud83d\\ude42\",\"policy\":{\"cpu\":{\"max\":\"1500m\",\"risk\":\"low\"}}}]\n}",
	}
}

func TestYAMLAndJSONGiveTheSamePolicies(t *testing.T) {
	for name, content := range goodForms() {
		t.Run(name, func(t *testing.T) {
			file, err := policyfile.Parse([]byte(content))
			require.NoError(t, err)
			r, err := file.New(recommender.Config{})
			require.NoError(t, err)
			for workload, risk := range map[string]recommender.Risk{"web🙂": recommender.RiskLow, "api": ""} {
				policy := r.Policy(recommender.Workload{Namespace: "shop", Name: workload})
				assert.Equal(t, "1500m", policy.CPU.Max.String())
				assert.Equal(t, risk, policy.CPU.Risk)
			}
		})
	}
}

func faults() map[string]string {
	bomb := []byte("a0: &a0 [x, x]\n")
	for i := range 4 {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 100))
	}
	const entry = "workloads:\n- name: a\n  policy: {}\n"
	return map[string]string{
		"":                                    "the file is empty",
		"- cpu":                               "line 1: want fields",
		"cpu:\n\tmax: 1":                      "never tabs",
		"cpu: {}\n---\nmemory: {}":            "line 3: a second document",
		"cpu:\n  maxx: 1":                     `line 2: unknown field "cpu.maxx"`,
		"CPU: {}":                             `line 1: unknown field "CPU"`,
		"cpu: {1: 2}":                         `unknown field "cpu.1"`,
		"cpu:\n  max: 1\n  max: 2":            `line 3: duplicate field "cpu.max"`,
		`{"cpu": {}, "cpu": {}}`:              `duplicate field "cpu"`,
		"cpu:\n  percentile: 99.5":            "line 2: cpu.percentile wants a whole number",
		"cpu:\n  risk: none":                  `line 2: invalid policy: cpu.risk is "none"`,
		"memory:\n  max: 2GB":                 `line 2: memory.max is "2GB"; want a quantity`,
		"memory:\n  max: 512m":                "did you mean 512Mi?",
		"cpu:\n  max: [1]":                    "line 2: cpu.max wants a quantity",
		"cpu:\n  min: '1e-999999999'":         "want a quantity",
		"x: &x '1e-999999999'\npodMinCPU: *x": "want a quantity",
		"cpu: &c {max: *c}":                   "line 1",
		string(bomb):                          "too deep or too large",

		entry + "- policy: {}":                              "line 4: workloads[1] needs a namespace",
		entry + "- name: b":                                 "line 4: workloads[1] has no policy",
		entry + "- {name: a, policy: {}}":                   "line 4: workloads[1] names the same workloads as workloads[0]",
		entry + "- name: b\n  cpu: {}":                      `line 5: unknown field "workloads[1].cpu"`,
		entry + "- name: b\n  policy: {cpu: {max: 0}}":      "line 5: workloads[1]: invalid policy: cpu.max is zero",
		entry + "- name: b\n  policy: {cpu: {risk: false}}": "line 5: workloads.policy.cpu.risk wants text",
	}
}

func TestAFaultIsNamedWithItsLineAndField(t *testing.T) {
	for content, want := range faults() {
		_, err := policyfile.Parse([]byte(content))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	for _, content := range goodForms() {
		f.Add(content)
	}
	for content := range faults() {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if file, err := policyfile.Parse([]byte(content)); err == nil {
			_, err = file.New(recommender.Config{})
			require.NoError(t, err, "what Parse accepts, a recommender must")
		}
	})
}
