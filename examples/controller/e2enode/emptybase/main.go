// Emptybase runs a command with ko's base image set to an empty one, which it
// serves on loopback meanwhile. So ko builds an image without reaching a registry.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: emptybase COMMAND [ARGUMENT...]")
	}
	registry := httptest.NewServer(emptyImage()) // it ends with the process
	command := exec.CommandContext(context.Background(), os.Args[1], os.Args[2:]...)
	command.Env = append(os.Environ(), "KO_DEFAULTBASEIMAGE="+registry.Listener.Addr().String()+"/empty", "KO_DEFAULTPLATFORMS=linux/"+runtime.GOARCH)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		log.Fatal(err)
	}
}

func emptyImage() http.Handler {
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	config := fmt.Sprintf(`{"os": "linux", "architecture": %q, "rootfs": {"type": "layers", "diff_ids": []}}`, runtime.GOARCH)
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(config)))
	manifest := fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "layers": [],
		"config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": %q, "size": %d}}`, manifestType, digest, len(config))

	mux := http.NewServeMux()
	for path, body := range map[string]string{"{$}": "", "empty/manifests/latest": manifest, "empty/blobs/" + digest: config} {
		mux.HandleFunc("GET /v2/"+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", manifestType)
			_, _ = io.WriteString(w, body)
		})
	}
	return mux
}
