package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// patchable has the API version of each kind whose pod template can be changed by a strategic merge patch.
var patchable = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "ReplicaSet": "apps/v1",
	"CronJob": "batch/v1", "ReplicationController": "v1",
}

// injected is the sidecars that common webhooks add to pods. The API server refuses
// a patch with a container that the template lacks, and only the template tells for sure.
var injected = []string{"istio-proxy", "linkerd-proxy", "kuma-sidecar", "consul-dataplane", "daprd", "vault-agent", "otc-container"}

// Unpatched is the containers that have a new size and no patch, by the reason for that.
type Unpatched map[string][]string

// WritePatches writes a strategic merge patch for each workload that changes, with one value for all its pods.
func (r *Recommendations) WritePatches(w io.Writer) (Unpatched, error) {
	var out strings.Builder
	unpatched := Unpatched{}
	for _, workload := range r.workloads {
		if !slices.ContainsFunc(workload.containers, func(c *container) bool { return c.listed }) {
			continue
		}
		var changed []*container
		for _, c := range workload.containers {
			if requests, limits := c.whole().changes(); len(requests)+len(limits) == 0 {
				continue
			}
			if why := workload.whyNoPatch(c); why != "" {
				unpatched[why] = append(unpatched[why], c.whole().String())
			} else {
				changed = append(changed, c)
			}
		}
		if len(changed) > 0 {
			workload.writePatch(&out, changed)
		}
	}
	_, err := io.WriteString(w, out.String())
	return unpatched, err
}

func (w *workload) whyNoPatch(c *container) string {
	r, alone := c.whole(), len(w.containers) == 1
	runs := func(c *container) bool { return c.whole().current.running() > 0 }
	switch {
	case w.Kind == "" || r.Name == "":
		return "a patch needs the trace's kind and container columns"
	case patchable[w.Kind] == "":
		return "their kind has no pod template that a patch can change; -o yaml has their sizes"
	case w.declared(c) != nil:
		return ""
	case w.template != nil:
		return "their workload's template does not have them"
	case !runs(c) && (r.current.Ended || slices.ContainsFunc(w.containers, runs)) && (w.Kind != "CronJob" || !alone):
		return "they are not running; if they are still in their template, give it to --objects"
	case !alone && slices.Contains(injected, r.Name):
		return "a webhook usually adds them to the pod; if they are in their template, give it to --objects"
	}
	for res := range resourceCount {
		if res.of(&r.answer).RaiseOnly && !r.current.of(res).Valid {
			return "their history may only raise a request, and the current one is not known; give their template to --objects"
		}
	}
	return ""
}

// changes has the request beside a limit that changes, since one that is left out would follow it.
func (r *row) changes() (requests, limits []string) {
	for res := range resourceCount {
		limitChanges := r.today.limit(res) != r.template.limit(res)
		if limitChanges {
			limits = append(limits, res.key()+": "+res.manifest(r.today.limit(res)))
		}
		if limitChanges || r.today.request(res) != r.template.request(res) {
			requests = append(requests, fmt.Sprintf("%s: %s # %s", res.key(), res.manifest(r.today.request(res)), r.origin(res)))
		}
	}
	return requests, limits
}

func (w *workload) isInit(c *container) bool {
	if w.template == nil {
		return c.whole().current.Sidecar
	}
	return slices.ContainsFunc(w.template.Pod.Spec.InitContainers, func(init corev1.Container) bool { return init.Name == c.whole().Name })
}

func (w *workload) writePatch(out *strings.Builder, changed []*container) {
	fmt.Fprintf(out, "---\napiVersion: %s\nkind: %s\nmetadata:\n  name: %q\n", patchable[w.Kind], w.Kind, w.Name)
	if w.Namespace != "" {
		fmt.Fprintf(out, "  namespace: %q\n", w.Namespace)
	}
	path, indent := []string{"spec", "template", "spec"}, ""
	if w.Kind == "CronJob" {
		path = append([]string{"spec", "jobTemplate"}, path...)
	}
	for _, key := range path {
		out.WriteString(indent + key + ":\n")
		indent += "  "
	}
	for _, list := range []string{"initContainers", "containers"} {
		var lines []string
		for _, c := range changed {
			if w.isInit(c) == (list == "initContainers") {
				lines = append(lines, c.whole().patchLines()...)
			}
		}
		writeBlock(out, indent, list, lines)
	}
}

func (r *row) patchLines() []string {
	var out strings.Builder
	requests, limits := r.changes()
	r.writeComments(&out)
	fmt.Fprintf(&out, "- name: %q\n  resources:\n", r.Name)
	writeBlock(&out, "    ", "requests", requests)
	writeBlock(&out, "    ", "limits", limits)
	return strings.Split(strings.TrimSpace(out.String()), "\n")
}
