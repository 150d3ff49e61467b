// Podfit recommends CPU and memory requests from recorded usage, for each
// workload and for each class of node that it runs on.
//
//	podfit demo
//	podfit recommend --trace usage.csv.gz --state history.db
//	podfit recommend --prometheus http://localhost:9090
//	podfit plan --objects cluster.yaml --state history.db
//	podfit status --namespace shop
//	podfit replay --trace usage.csv.gz
//	podfit simulate
//
// docs/cli.md describes the commands, and docs/traces.md their input.
package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// environment is what a command has of the world, apart from files.
type environment struct {
	// stdin is nil once an input has taken it.
	stdin   io.Reader
	stdout  io.Writer
	console *console
	now     func() time.Time
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (exitCode int) {
	env := &environment{stdin: stdin, stdout: stdout, console: newConsole(stderr), now: time.Now}
	root := &cobra.Command{
		Use:           "podfit",
		Short:         "Recommend what each pod should request on its node",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl podfit"}
	}
	root.AddCommand(newDemoCommand(env), newRecommendCommand(env), newPlanCommand(env), newStatusCommand(env), newReplayCommand(env), newSimulateCommand(env))
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	if err := root.ExecuteContext(ctx); err != nil {
		env.console.fail(err)
		return 1
	}
	return 0
}

// version is the module's, which the Go tool takes from the tag or the commit.
func version() string {
	if info, built := debug.ReadBuildInfo(); built && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
