package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/internal/document"
)

// readObjects takes objects without a namespace to be in the one that --namespace names, as kubectl does.
func (env *environment) readObjects(paths []string, namespaces ...string) (*dump.Cluster, error) {
	var objects dump.Objects
	if len(namespaces) == 1 {
		objects.Namespace = strings.TrimSpace(namespaces[0])
	}
	for _, path := range paths {
		// Reading up to the limit would take minutes.
		if info, err := os.Stat(path); err == nil && info.Size() > document.MaxSize {
			return nil, fmt.Errorf("%s: %w", path, document.ErrTooLarge)
		}
		if err := env.read(fileFlag(path), objects.Read); err != nil {
			return nil, err
		}
	}
	for _, doubt := range objects.Doubts() {
		env.console.warn("%s", doubt)
	}
	return objects.Cluster(), nil
}
