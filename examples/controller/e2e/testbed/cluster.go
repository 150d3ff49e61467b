package testbed

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/podfit/podfit/internal/testenv"
)

const installKubernetes = "etcd and kubernetes-server from conda-forge"

// Cluster is a control plane with RBAC and no kubelet.
type Cluster struct {
	// Config and Client act as the administrator, with no rate limit.
	Config *rest.Config
	Client kubernetes.Interface

	etcdURL string
	// controllers is nil where only the API server runs.
	controllers *Process
}

// Setup is how a control plane differs from the usual one.
type Setup struct {
	// Host and Port are the API server's. The default is a free port on loopback.
	Host, Port string
	// These come after the usual flags.
	APIServerFlags, ControllerManagerFlags []string
}

// StartAPIServer starts etcd and kube-apiserver, which is enough to store objects.
func StartAPIServer(tb testing.TB) *Cluster {
	tb.Helper()
	return Setup{}.StartAPIServer(tb)
}

// StartAPIServer is like the function of that name, with the setup's differences.
func (s Setup) StartAPIServer(tb testing.TB) *Cluster {
	tb.Helper()
	etcd := testenv.Program(tb, "etcd", installKubernetes)
	apiServer := testenv.Program(tb, "kube-apiserver", installKubernetes)

	host, port := cmp.Or(s.Host, "127.0.0.1"), cmp.Or(s.Port, FreePort(tb))
	certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	require.NoError(tb, err)
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	require.NoError(tb, err)
	signingKeyPath, token := WriteFile(tb, signingKey), rand.Text()

	etcdURL, peerURL := "http://127.0.0.1:"+FreePort(tb), "http://127.0.0.1:"+FreePort(tb)
	Start(tb, Command(etcd, "--data-dir="+filepath.Join(tb.TempDir(), "etcd"),
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL))

	config := &rest.Config{Host: "https://" + net.JoinHostPort(host, port), BearerToken: token, QPS: -1}
	config.CAData = certificate
	flags := []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port, "--endpoint-reconciler-type=none",
		"--tls-cert-file=" + WriteFile(tb, certificate), "--tls-private-key-file=" + WriteFile(tb, key),
		"--token-auth-file=" + WriteFile(tb, []byte(token+",admin,admin,system:masters\n")), "--authorization-mode=RBAC",
		"--service-account-issuer=" + config.Host, "--service-account-key-file=" + signingKeyPath,
		"--service-account-signing-key-file=" + signingKeyPath, "--service-cluster-ip-range=10.0.0.0/24",
	}
	server := Start(tb, Command(apiServer, append(flags, s.APIServerFlags...)...))

	client, err := kubernetes.NewForConfig(config)
	require.NoError(tb, err)
	server.Await(tb, func(ctx context.Context) error {
		return client.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	})
	return &Cluster{Config: config, Client: client, etcdURL: etcdURL}
}

// StartCluster also starts the scheduler and the controllers of workloads,
// quotas and namespaces. Nothing watches over nodes, so a test can play them.
func StartCluster(tb testing.TB) *Cluster {
	tb.Helper()
	return Setup{}.StartCluster(tb)
}

// StartCluster is like the function of that name, with the setup's differences.
func (s Setup) StartCluster(tb testing.TB) *Cluster {
	tb.Helper()
	manager := testenv.Program(tb, "kube-controller-manager", installKubernetes)
	scheduler := testenv.Program(tb, "kube-scheduler", installKubernetes)

	cluster := s.StartAPIServer(tb)
	flags := []string{
		"--kubeconfig=" + Kubeconfig(tb, cluster.Config), "--bind-address=127.0.0.1", "--secure-port=0", "--leader-elect=false",
	}
	Start(tb, Command(scheduler, flags...))
	flags = append(flags, "--root-ca-file="+WriteFile(tb, cluster.Config.CAData),
		"--controllers=daemonset,deployment,replicaset,job,cronjob,statefulset,serviceaccount,garbagecollector,resourcequota,namespace")
	cluster.controllers = Start(tb, Command(manager, append(flags, s.ControllerManagerFlags...)...))
	cluster.awaitServiceAccount(tb, metav1.NamespaceDefault)
	return cluster
}

// Namespace creates a namespace and returns its name. In a cluster from
// StartCluster it is ready for pods.
func (c *Cluster) Namespace(tb testing.TB) string {
	tb.Helper()
	namespace, err := c.Client.CoreV1().Namespaces().Create(tb.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	require.NoError(tb, err)
	if c.controllers != nil {
		c.awaitServiceAccount(tb, namespace.Name)
	}
	return namespace.Name
}

// awaitServiceAccount waits for the account without which pods are refused.
func (c *Cluster) awaitServiceAccount(tb testing.TB, namespace string) {
	tb.Helper()
	c.controllers.Await(tb, func(ctx context.Context) error {
		_, err := c.Client.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// ConfigFor returns a configuration that acts as an existing service account,
// with only the rights that RBAC gives it.
func (c *Cluster) ConfigFor(tb testing.TB, namespace, serviceAccount string) *rest.Config {
	tb.Helper()
	request, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(tb.Context(), serviceAccount,
		&authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(tb, err)
	config := rest.CopyConfig(c.Config)
	config.BearerToken = request.Status.Token
	return config
}

// Kubeconfig writes config to a file for another program and returns its path.
func Kubeconfig(tb testing.TB, config *rest.Config) string {
	tb.Helper()
	const name = "test"
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	require.NoError(tb, err)
	return WriteFile(tb, text)
}

// WriteFile returns the path of a new file that lasts as long as the test.
func WriteFile(tb testing.TB, content []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "file")
	require.NoError(tb, os.WriteFile(path, content, 0o600))
	return path
}
