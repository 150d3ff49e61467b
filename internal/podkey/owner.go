package podkey

import (
	"strings"

	"github.com/podfit/podfit/recommender"
)

// APIGroup returns the group of an API version: "apps" for "apps/v1", and "" for "v1".
func APIGroup(apiVersion string) string {
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		return group
	}
	return ""
}

// VPATarget returns the workload that a VerticalPodAutoscaler's reference names. VPA finds a built-in kind
// whichever group is named, so references such as extensions/v1beta1 are still in use. A custom group has a dot.
func VPATarget(namespace, apiVersion, kind, name string) recommender.Workload {
	group, _, _ := strings.Cut(apiVersion, "/")
	if !strings.Contains(group, ".") {
		group = ""
	}
	return recommender.NewWorkload(namespace, group, kind, name)
}
