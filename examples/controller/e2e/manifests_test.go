package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

func kustomize(t testing.TB, folder string) []*resource.Resource {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
	require.NoError(t, err)
	return built.Resources()
}

// shippedController returns the controller's container as a folder of manifests has it.
func shippedController(t testing.TB, folder string) corev1.Container {
	all := kustomize(t, folder)
	i := slices.IndexFunc(all, func(r *resource.Resource) bool { return r.GetKind() == "Deployment" })
	require.NotEqual(t, -1, i)
	var deployment appsv1.Deployment
	require.NoError(t, yaml.UnmarshalStrict([]byte(all[i].MustYaml()), &deployment))
	return deployment.Spec.Template.Spec.Containers[0]
}
