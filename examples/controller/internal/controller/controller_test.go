package controller

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBadOptionsGetAnErrorThatNamesTheCause(t *testing.T) {
	t.Setenv("PODFIT_POSTGRES_URL", "")
	for args, want := range map[string]string{
		"--sample-interval=0": "--sample-interval",
		"--min-history=-1h":   "--min-history",
		"--cool-down=0":       "--cool-down",
		"--max-resizes=0":     "create the ConfigMap podfit-pause",
		"--max-step=0.5":      "--max-step is a factor",
		"postgres":            `unexpected argument "postgres"`,
		"--storage=etcd":      "want configmap, postgres or bolt",
		"--storage=postgres":  "needs PODFIT_POSTGRES_URL",
		"--storage=bolt --bolt-file=" + t.TempDir() + "/missing/podfit.db": "no such file",
	} {
		o, err := parseOptions(strings.Fields(args))
		if err == nil {
			_, err = o.openStore(t.Context(), nil)
		}
		assert.ErrorContains(t, err, want)
	}
}
