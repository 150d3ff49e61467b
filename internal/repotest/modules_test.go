package repotest

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

const (
	clientGo          = "k8s.io/client-go"
	controllerRuntime = "sigs.k8s.io/controller-runtime"
	vpa               = "k8s.io/autoscaler/vertical-pod-autoscaler"
)

func TestLibraryRequiresOlderKubernetesAndNoClient(t *testing.T) {
	required := requirements(t, ".")
	assert.Regexp(t, `^v0\.34\.`, required["k8s.io/api"])
	assert.Regexp(t, `^v0\.34\.`, required["k8s.io/apimachinery"])
	assert.NotContains(t, required, clientGo)
	assert.NotContains(t, required, controllerRuntime)
}

func TestControllerProvesNewerKubernetes(t *testing.T) {
	assert.Regexp(t, `^v0\.37\.`, requirements(t, "examples/controller")["k8s.io/apimachinery"])
}

func TestOnlyTheComparisonRequiresVPA(t *testing.T) {
	assert.NotContains(t, requirements(t, "."), vpa)
	files, err := filepath.Glob(filepath.Join(testenv.Root(), "examples", "*", "go.mod"))
	require.NoError(t, err)
	for _, file := range files {
		if name := filepath.Base(filepath.Dir(file)); name != "compare" {
			assert.NotContains(t, requirements(t, "examples/"+name), vpa, file)
		}
	}
}

func TestRecommenderNeedsAtMostSixOtherModules(t *testing.T) {
	readSources(t) // so that a changed import ends go test's cached result
	listed := run(t, testenv.Root(), "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}", "./recommender")
	modules := slices.Compact(slices.Sorted(strings.FieldsSeq(listed)))

	assert.Contains(t, modules, "k8s.io/apimachinery")
	assert.LessOrEqual(t, len(modules), 6, "%v", modules)
}

// requirements returns the version of each module that a folder's go.mod requires.
func requirements(t *testing.T, folder string) map[string]string {
	t.Helper()
	path := filepath.Join(testenv.Root(), folder, "go.mod")
	require.FileExists(t, path) // also tells go test's cache about the file
	var file struct {
		Require []struct{ Path, Version string }
	}
	require.NoError(t, json.Unmarshal([]byte(run(t, testenv.Root(), "go", "mod", "edit", "-json", path)), &file))
	versions := map[string]string{}
	for _, module := range file.Require {
		versions[module.Path] = module.Version
	}
	return versions
}

func run(t *testing.T, folder, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr, command.Env = folder, &stderr, append(os.Environ(), "GOWORK=off")
	output, err := command.Output()
	require.NoError(t, err, "%s: %s", command, &stderr)
	return strings.TrimSpace(string(output))
}
