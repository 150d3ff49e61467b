package repotest

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
)

const library = "github.com/podfit/podfit"

// mayImport lists what each public package may import beside the standard
// library. To be allowed one of our packages is to be allowed what it is
// allowed. An entry that ends in a slash covers every package from there down.
var mayImport = map[string][]string{
	".":                      {},
	"histogram":              {},
	"storage":                {},
	"storage/memory":         {"storage"},
	"storage/bolt":           {"storage", "go.etcd.io/bbolt/"},
	"storage/configmap":      {"storage", "k8s.io/api/core/v1", "k8s.io/apimachinery/"},
	"storage/postgres":       {"storage"},
	"storage/storagetest":    {"storage", "github.com/stretchr/testify/"},
	"recommender":            {"histogram", "storage", "k8s.io/apimachinery/pkg/api/resource"},
	"recommender/trace":      {"recommender", "golang.org/x/text/"},
	"recommender/replay":     {"recommender"},
	"recommender/checkpoint": {"recommender", "go.yaml.in/yaml/v3", "golang.org/x/text/"},
	"recommender/pool":       {},
	"recommender/prometheus": {
		"recommender", "github.com/prometheus/common/", "github.com/prometheus/client_golang/api/", "golang.org/x/sync/",
		"github.com/cenkalti/backoff/v5",
	},
	"target":                    {"recommender", "k8s.io/api/", "k8s.io/apimachinery/"},
	"target/fit":                {"target"},
	"target/sizer":              {"target/fit", "sigs.k8s.io/json", "sigs.k8s.io/yaml", "go.yaml.in/yaml/"},
	"target/sizer/sizertest":    {"target/sizer"},
	"target/simulate":           {"target/sizer"},
	"target/simulate/recording": {"target/simulate"},
}

func TestPublicPackagesKeepToTheirImports(t *testing.T) {
	sources := readSources(t)
	for folder := range sources.code {
		if isInternal(folder) || within(folder, "examples") {
			continue
		}
		if !assert.Contains(t, mayImport, folder, "a new public package needs an entry in mayImport") {
			continue
		}
		for _, imported := range sources.importsOf(folder) {
			assert.True(t, isAllowed(folder, imported), "%s imports %s, itself or through an internal package", folder, imported)
		}
	}
}

func TestLibraryImportsNoKubernetesClientEvenInTests(t *testing.T) {
	sources := readSources(t)
	for _, imports := range []map[string][]string{sources.code, sources.tests} {
		for folder, paths := range imports {
			for _, imported := range paths {
				assert.False(t, within(imported, clientGo) || within(imported, controllerRuntime), "%s imports %s", folder, imported)
			}
		}
	}
}

func isAllowed(folder, imported string) bool {
	return slices.ContainsFunc(mayImport[folder], func(entry string) bool {
		if root, isTree := strings.CutSuffix(entry, "/"); isTree {
			return within(imported, root)
		}
		return imported == entry || isAllowed(entry, imported)
	})
}

func within(name, root string) bool { return name == root || strings.HasPrefix(name, root+"/") }

func isInternal(folder string) bool { return slices.Contains(strings.Split(folder, "/"), "internal") }

// sources has each folder's imports from outside the standard library, with
// our own packages named by their folder.
type sources struct{ code, tests map[string][]string }

// importsOf replaces each internal package with what that package imports.
func (s sources) importsOf(folder string) []string {
	found := map[string]bool{}
	for _, imported := range s.code[folder] {
		if _, ours := s.code[imported]; !ours || !isInternal(imported) {
			found[imported] = true
			continue
		}
		for _, indirect := range s.importsOf(imported) {
			found[indirect] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// readSources parses the files itself, where go list would leave out those of
// other platforms and would hide them all from go test's cache.
func readSources(t *testing.T) sources {
	t.Helper()
	s := sources{code: map[string][]string{}, tests: map[string][]string{}}
	for _, name := range libraryFiles(t) {
		if path.Ext(name) != ".go" || strings.Contains(name, "/testdata/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(testenv.Root(), name), nil, parser.ImportsOnly)
		require.NoError(t, err)
		imports, folder := s.code, path.Dir(name)
		if strings.HasSuffix(name, "_test.go") {
			imports = s.tests
		}
		paths := imports[folder]
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			require.NoError(t, err)
			if host, _, _ := strings.Cut(imported, "/"); strings.Contains(host, ".") {
				paths = append(paths, strings.TrimPrefix(imported, library+"/"))
			}
		}
		imports[folder] = paths
	}
	require.Contains(t, s.code["storage/bolt"], "go.etcd.io/bbolt")
	return s
}

// libraryFiles lists the files of the root module, apart from hidden folders.
func libraryFiles(t *testing.T) []string {
	t.Helper()
	root := os.DirFS(testenv.Root())
	var names []string
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.Type().IsRegular() && name != ".git": // in a worktree, that points at the real repository
			names = append(names, name)
		case entry.IsDir():
			if _, err := fs.Stat(root, path.Join(name, "go.mod")); err == nil || strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
		}
		return nil
	}))
	return names
}
