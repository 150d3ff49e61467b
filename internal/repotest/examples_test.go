package repotest

import (
	"bytes"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

// example is an Example as the program that pkg.go.dev shows.
type example struct{ source, output string }

// readExamples returns those of the public packages, by names such as "target/sizer/Example_job".
func readExamples(t *testing.T) map[string]example {
	t.Helper()
	examples, files := map[string]example{}, token.NewFileSet()
	for _, name := range libraryFiles(t) {
		if !strings.HasSuffix(name, "_test.go") || isInternal(name) || within(name, "examples") {
			continue
		}
		file, err := parser.ParseFile(files, filepath.Join(testenv.Root(), name), nil, parser.ParseComments)
		require.NoError(t, err)
		for _, e := range doc.Examples(file) {
			require.NotNil(t, e.Play, "Example%s in %s uses a name from another file", e.Name, name)
			var source bytes.Buffer
			require.NoError(t, format.Node(&source, files, e.Play))
			examples[path.Join(path.Dir(name), "Example"+e.Name)] = example{source.String(), strings.TrimSpace(e.Output)}
		}
	}
	return examples
}

func TestEveryExampleCompilesInAnotherModuleAndTheJobRunsThere(t *testing.T) {
	const job = "target/sizer/Example_job"
	examples, module := readExamples(t), t.TempDir()
	for name, e := range examples {
		if name != job { // linking them all would take minutes
			e.source = strings.Replace(e.source, "package main", "package pasted", 1)
		}
		require.NoError(t, os.MkdirAll(filepath.Join(module, name), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(module, name, "main.go"), []byte(e.source), 0o600))
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		copyFile(t, filepath.Join(testenv.Root(), name), filepath.Join(module, name))
	}
	run(t, module, "go", "mod", "edit", "-module=example.com/importer", "-require="+library+"@v0.0.0", "-replace="+library+"="+testenv.Root())

	run(t, module, "go", "build", raceFlag(), "./...")
	assert.Equal(t, examples[job].output, run(t, module, "go", "run", raceFlag(), "./"+job))
}

// raceFlag is this test's own, so that what has been compiled for it serves again.
func raceFlag() string {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return "-race"
	}
	return "-race=false"
}

func TestTheCodeInTheDocsIsThatOfAnExample(t *testing.T) {
	examples, block := readExamples(t), regexp.MustCompile("(?s)```go\n(?:import [^\n]*\n)?(.*?)```")
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for page, name := range map[string]string{"README.md": "recommender/Example", "docs/jobs.md": "target/sizer/Example_job"} {
		text, err := os.ReadFile(filepath.Join(testenv.Root(), page))
		require.NoError(t, err)
		code := block.FindSubmatch(text)
		require.NotNil(t, code, page)
		assert.Contains(t, words(examples[name].source), words(string(code[1])), page)
	}
}
