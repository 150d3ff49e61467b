package testbed

import (
	"bytes"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Seed writes objects of built-in kinds straight to etcd, status and all, where the API server finds them.
// That is unchecked, but a hundred times faster than to create them. Each needs its UID.
func (c *Cluster) Seed(tb testing.TB, objects ...client.Object) {
	const mostInATransaction = 128
	type put struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	}
	for batch := range slices.Chunk(objects, mostInATransaction) {
		var puts []map[string]put
		for _, object := range batch {
			kinds, _, err := scheme.Scheme.ObjectKinds(object)
			require.NoError(tb, err)
			object.GetObjectKind().SetGroupVersionKind(kinds[0])
			var value bytes.Buffer
			require.NoError(tb, protobuf.NewSerializer(nil, nil).Encode(object, &value))
			folder := strings.Replace(strings.ToLower(kinds[0].Kind), "node", "minion", 1) + "s"
			puts = append(puts, map[string]put{"requestPut": {[]byte(path.Join("/registry", folder, object.GetNamespace(), object.GetName())), value.Bytes()}})
		}
		body, err := json.Marshal(map[string][]map[string]put{"success": puts})
		require.NoError(tb, err)
		request, err := http.NewRequestWithContext(tb.Context(), http.MethodPost, c.etcdURL+"/v3/kv/txn", bytes.NewReader(body))
		require.NoError(tb, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(tb, err)
		require.NoError(tb, response.Body.Close())
		require.Equal(tb, http.StatusOK, response.StatusCode)
	}
}
