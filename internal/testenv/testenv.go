// Package testenv finds the programs and the data that tests need from outside
// the repository. A test skips where one is missing, except under CI, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Program returns the path of a program on PATH. install says where to get it.
func Program(tb testing.TB, name, install string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(tb, name+" is not on PATH; install "+install)
	}
	return path
}

// Data returns the path of a file in the folder that PODFIT_DATA names, by
// default ../shared/data beside the checkout.
func Data(tb testing.TB, name string) string {
	tb.Helper()
	folder := os.Getenv("PODFIT_DATA")
	if folder == "" {
		folder = filepath.Join("..", "shared", "data")
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(Root(), folder)
	}
	path := filepath.Join(folder, name)
	if _, err := os.Stat(path); err != nil {
		missing(tb, path+" is missing; set PODFIT_DATA to the folder that holds "+name)
	}
	return path
}

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

func missing(tb testing.TB, reason string) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}
