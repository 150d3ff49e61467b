package testbed

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/podfit/podfit/internal/testenv"
)

// Chart returns the path of the Helm chart, or of a file in it.
func Chart(file ...string) string {
	return filepath.Join(testenv.Root(), "examples", "controller", "chart", filepath.Join(file...))
}

// Helm runs helm and returns what it prints. An error has helm's message.
func Helm(tb testing.TB, args ...string) (string, error) {
	tb.Helper()
	var message strings.Builder
	command := Command(testenv.Program(tb, "helm", "kubernetes-helm from conda-forge"), args...)
	command.Stderr = &message
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("helm %s: %w: %s", args[0], err, &message)
	}
	return string(output), nil
}
