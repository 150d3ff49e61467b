package e2enode

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

// No registry serves these. With the tag "latest" a kubelet would try to pull them.
const (
	workloadImage   = "podfit.test/workload:e2e"
	controllerImage = "podfit.test/controller:e2e"
)

// writeImage packs a static program from PATH as the Dockerfile would, and
// returns the path of the OCI archive.
func writeImage(t *testing.T, image, program string) string {
	path, err := exec.LookPath(program)
	require.NoError(t, err)
	binary, err := os.ReadFile(path)
	require.NoError(t, err)
	layer := archive(t, fstest.MapFS{program: {Data: binary, Mode: 0o755}})

	files := fstest.MapFS{"oci-layout": {Data: []byte(`{"imageLayoutVersion": "1.0.0"}`)}}
	// add stores a blob, and returns the fields of its descriptor.
	add := func(mediaType string, blob []byte) string {
		digest := sha256.Sum256(blob)
		files[fmt.Sprintf("blobs/sha256/%x", digest)] = &fstest.MapFile{Data: blob}
		return fmt.Sprintf(`"mediaType": "application/vnd.oci.image.%s", "digest": "sha256:%x", "size": %d`, mediaType, digest, len(blob))
	}
	config := fmt.Appendf(nil, `{"os": "linux", "architecture": %q, "config": {"Entrypoint": ["/%s"], "User": "65532:65532"},
		"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`, runtime.GOARCH, program, sha256.Sum256(layer))
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "config": {%s}, "layers": [{%s}]}`,
		add("config.v1+json", config), add("layer.v1.tar", layer))
	index := fmt.Appendf(nil, `{"schemaVersion": 2, "manifests": [{%s, "annotations": {"io.containerd.image.name": %q}}]}`,
		add("manifest.v1+json", manifest), image)
	files["index.json"] = &fstest.MapFile{Data: index}
	return testbed.WriteFile(t, archive(t, files))
}

func archive(t *testing.T, files fstest.MapFS) []byte {
	var buffer bytes.Buffer
	writer := tar.NewWriter(&buffer)
	require.NoError(t, writer.AddFS(files))
	require.NoError(t, writer.Close())
	return buffer.Bytes()
}
