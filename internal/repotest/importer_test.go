package repotest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

func TestProgramElsewhereImportsTheLibraryFromALocalGitURL(t *testing.T) {
	git := testenv.Program(t, "git", "Git")
	isolateGitAndGo(t)

	// A repository of its own has the uncommitted work too, and is never shallow.
	repository := t.TempDir()
	for _, name := range libraryFiles(t) {
		copyFile(t, filepath.Join(testenv.Root(), name), filepath.Join(repository, name))
	}
	run(t, repository, git, "init", "--initial-branch=main")
	run(t, repository, git, "add", ".")
	run(t, repository, git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Copy the library")

	program := t.TempDir()
	copyFile(t, "testdata/importer/main.go", filepath.Join(program, "main.go"))
	run(t, program, "go", "mod", "init", "example.com/importer")

	// The README's recipe.
	run(t, program, git, "config", "--global", "url.file://"+repository+".insteadOf", "https://"+library)
	t.Setenv("GOPRIVATE", library)
	run(t, program, "go", "get", library+"@main")

	assert.Equal(t, "the history came back: true", run(t, program, "go", "run", "-mod=mod", "."))
	assert.Regexp(t, `^v0\.0\.0-\d+-\w+ <nil>$`, run(t, program, "go", "list", "-m", "-f", "{{.Version}} {{.Replace}}", library))
}

// isolateGitAndGo keeps the test out of the user's git settings and module
// cache, and off the network unless that cache lacks something.
func isolateGitAndGo(t *testing.T) {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")

	cache := filepath.Join(run(t, ".", "go", "env", "GOMODCACHE"), "cache", "download")
	proxies := strings.TrimSuffix(run(t, ".", "go", "env", "GOPROXY"), ",direct")
	t.Setenv("GOPROXY", "file://"+filepath.ToSlash(cache)+","+proxies)
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", "-modcacherw")
}

func copyFile(t *testing.T, from, to string) {
	t.Helper()
	content, err := os.ReadFile(from)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Dir(to), 0o700))
	require.NoError(t, os.WriteFile(to, content, 0o600))
}
