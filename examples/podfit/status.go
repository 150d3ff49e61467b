package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/examples/podfit/internal/report"
)

const workloadKinds = "deployments,statefulsets,daemonsets,cronjobs,jobs"

func newStatusCommand(env *environment) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what the controller does to each workload of a cluster",
		Long: "Show each workload's mode, template, current size, target and warnings, and when it will be ready.\n" +
			"It runs your kubectl, or reads a dump, and changes nothing.",
		Example: "  podfit status --context prod --namespace shop\n  kubectl get " + workloadKinds + " -A -o json | podfit status --objects -",
	}
	var paths, namespaces []string
	var client kubectl
	cmd.Flags().StringArrayVar(&paths, "objects", nil, "read the workloads from one or more YAML or JSON `FILE`s instead of a cluster; - is standard input")
	cmd.Flags().StringVar(&client.context, "context", "", "use the kubeconfig's context of this `NAME`")
	cmd.Flags().StringVar(&client.kubeconfig, "kubeconfig", "", "give this `FILE` to kubectl")
	cmd.Flags().StringSliceVarP(&namespaces, "namespace", "n", nil, "show only the namespace `NAME` (repeatable)")
	output := addOutputFlag(cmd, []format[report.Statuses]{{"table", report.Statuses.WriteTable}, {"json", report.Statuses.WriteJSON}}...)

	cmd.RunE = func(cmd *cobra.Command, morePaths []string) (err error) {
		var objects *dump.Cluster
		switch {
		case len(paths) > 0 && client != kubectl{}:
			return errors.New("--context and --kubeconfig choose a cluster, which --objects takes the place of")
		case len(paths) > 0:
			objects, err = env.readObjects(slices.Concat(paths, morePaths), namespaces...)
		case len(morePaths) > 0:
			return fmt.Errorf("%q needs a flag before it, such as --objects or --namespace", morePaths[0])
		default:
			objects, err = client.workloads(cmd.Context(), namespaces, env.console)
		}
		if err != nil {
			return err
		}
		workloads := slices.DeleteFunc(objects.Workloads, func(w dump.Workload) bool {
			return len(namespaces) > 0 && !slices.Contains(namespaces, w.Key.Namespace)
		})
		if len(workloads) == 0 {
			env.console.warn("found no %s in %s", workloadKinds, cmp.Or(strings.Join(namespaces, " or "), "any namespace"))
		}
		return output.write(report.NewStatuses(workloads), env.stdout)
	}
	return cmd
}

// kubectl is the user's own, which knows their clusters and ways to log in.
type kubectl struct{ context, kubeconfig string }

func (k kubectl) workloads(ctx context.Context, namespaces []string, console *console) (*dump.Cluster, error) {
	scopes := []string{"--all-namespaces"}
	if len(namespaces) > 0 {
		scopes = nil
	}
	for _, namespace := range namespaces {
		scopes = append(scopes, "--namespace="+namespace)
	}
	var objects dump.Objects
	for _, scope := range scopes {
		// To kubectl an empty value is the default.
		command := exec.CommandContext(ctx, "kubectl", "get", workloadKinds, scope, "--output=json", "--context="+k.context, "--kubeconfig="+k.kubeconfig)
		command.Stderr = console.out // It may ask the user to log in.
		printed, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("kubectl get %s: %w; without a cluster, give a dump to --objects", workloadKinds, err)
		}
		if err := objects.Read(bytes.NewReader(printed)); err != nil {
			return nil, fmt.Errorf("what kubectl printed: %w", err)
		}
	}
	return objects.Cluster(), nil
}
