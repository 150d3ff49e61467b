package ablate

import (
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// switchVariable names the rule that is off, in a build with the overlay.
const switchVariable = "PODFIT_ABLATE"

// none is its value while every rule is on.
const none = "none"

// Switchable reports whether this program was started by [Rebuilt].
func Switchable() bool { return os.Getenv(switchVariable) != "" }

// Rebuilt returns a command that runs compare again, built with a switch for each rule. It writes its files to folder.
func Rebuilt(ctx context.Context, folder string, args []string) (*exec.Cmd, error) {
	overlay, err := writeOverlay(ctx, folder)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "go", append([]string{"run", "-overlay", overlay, "github.com/podfit/podfit/examples/compare"}, args...)...)
	cmd.Env = append(os.Environ(), switchVariable+"="+none)
	return cmd, nil
}

// writeOverlay returns the path of a file for the go command's -overlay.
func writeOverlay(ctx context.Context, folder string) (path string, err error) {
	out, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", "github.com/podfit/podfit/recommender").Output()
	if err != nil {
		return "", fmt.Errorf("podfit's source was not found; run this in examples/compare, with go on the PATH: %w", err)
	}
	replace := map[string]string{}
	for i, rule := range Rules() {
		original := filepath.Join(strings.TrimSpace(string(out)), rule.file)
		from, patched := replace[original]
		if !patched {
			from, replace[original] = original, filepath.Join(folder, fmt.Sprint(i, ".go"))
		}
		source, err := os.ReadFile(from)
		if err != nil {
			return "", err
		}
		if source, err = rule.addSwitch(source, !patched); err != nil {
			return "", err
		}
		if err := os.WriteFile(replace[original], source, 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	path = filepath.Join(folder, "overlay.json")
	return path, os.WriteFile(path, text, 0o600)
}

func (r *Rule) addSwitch(source []byte, addImport bool) ([]byte, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, r.file, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var bodies []*ast.BlockStmt
	for _, decl := range file.Decls {
		if function, ok := decl.(*ast.FuncDecl); ok && function.Name.Name == r.function {
			bodies = append(bodies, function.Body)
		}
	}
	if len(bodies) != 1 {
		return nil, fmt.Errorf("rule %s: %s has %d functions named %s; want one", r.Name, r.file, len(bodies), r.function)
	}
	insert := func(at token.Pos, text string) {
		source = slices.Insert(source, files.Position(at).Offset, []byte(text)...)
	}
	insert(bodies[0].Lbrace+1, fmt.Sprintf("if environment.Getenv(%q) == %q { %s };", switchVariable, r.Name, r.instead))
	if addImport {
		insert(file.Name.End(), `; import environment "os"`)
	}
	return source, nil
}
