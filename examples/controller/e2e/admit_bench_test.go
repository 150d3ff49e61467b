package e2e

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// BenchmarkAdmit calls the webhook over TLS while ever more workloads of the same namespace opt in.
func BenchmarkAdmit(b *testing.B) {
	w := newWorld(b)
	namespace := w.Namespace(b)
	w.addNode(b, namespace, 4)
	web := deployment(namespace, "web", "create", "memory=32Mi", "memory=100Mi")
	w.create(b, web)
	pod := &w.running(b, namespace, 1)[0]
	next := sibling(pod, &web.Spec.Template)
	w.killForMemory(b, pod) // which is history enough for a patch
	r := w.startReplica(b, "--sample-interval=1h", "--save-interval=1h")
	review, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request:  &admissionv1.AdmissionRequest{Namespace: namespace, Object: runtime.RawExtension{Object: next}},
	})
	require.NoError(b, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(r.authority)
	caller := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	admit := func(t require.TestingT) {
		response, err := caller.Post("https://"+r.webhookAddress+"/size-pod", "application/json", bytes.NewReader(review))
		require.NoError(t, err)
		defer response.Body.Close()
		var answer admissionv1.AdmissionReview
		require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
		require.NotEmpty(t, answer.Response.Patch)
	}
	eventually(b, func(c *assert.CollectT) { admit(c) })

	workloads := 1
	for _, total := range []int{10, 3000} {
		for ; workloads < total; workloads++ {
			other := barePod(namespace, fmt.Sprint("other-", workloads), "report", "")
			other.Spec.SchedulerName = "none"
			w.create(b, other)
		}
		b.Run(fmt.Sprint("workloads=", total), func(b *testing.B) {
			for b.Loop() {
				admit(b)
			}
		})
	}
}
