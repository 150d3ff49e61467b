package controller

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/target/sizer"
)

const (
	// policyName is the ConfigMap, in the controller's namespace, that has the cluster's policy file under policyKey.
	policyName, policyKey = "podfit-policy", "policy.yaml"
	// lastGoodName is the controller's own copy, for a replica that starts while the file is invalid.
	lastGoodName = "podfit-last-good-policy"
	// noPolicy stands for a ConfigMap that does not exist.
	noPolicy    = "{}"
	policyRetry = 5 * time.Second
)

// policyLoader keeps a sizer's cluster policy up to date.
type policyLoader struct {
	watch      toolscache.ListerWatcher
	configMaps typedcorev1.ConfigMapInterface
	sizer      *sizer.Sizer
	reporter   *reporter
	// loaded is closed once the sizer has a policy, or is known to have none.
	loaded     chan struct{}
	markLoaded func()
	invalid    atomic.Bool
}

func newPolicyLoader(clientset kubernetes.Interface, namespace string, s *sizer.Sizer, r *reporter) *policyLoader {
	loaded := make(chan struct{})
	return &policyLoader{
		watch:      toolscache.NewListWatchFromClient(clientset.CoreV1().RESTClient(), "configmaps", namespace, fields.OneTermEqualSelector("metadata.name", policyName)),
		configMaps: clientset.CoreV1().ConfigMaps(namespace), sizer: s, reporter: r, loaded: loaded, markLoaded: sync.OnceFunc(func() { close(loaded) }),
	}
}

// follow runs until ctx ends.
func (l *policyLoader) follow(ctx context.Context) error {
	changed := make(chan struct{}, 1)
	wake := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	store, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: l.watch, ObjectType: new(corev1.ConfigMap),
		Handler: toolscache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, object any) { wake(object) }},
	})
	go informer.RunWithContext(ctx)
	if !toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil
	}
	wake(nil)
	for retry := (<-chan time.Time)(nil); ; {
		select {
		case <-changed:
		case <-retry:
		case <-ctx.Done():
			return nil
		}
		configMap := &corev1.ConfigMap{Data: map[string]string{policyKey: noPolicy}}
		if found := store.List(); len(found) > 0 {
			configMap = found[0].(*corev1.ConfigMap)
		}
		if err := l.load(ctx, configMap); err != nil {
			logFailure("keeping the last good policy", err)
			retry = time.After(policyRetry)
		}
	}
}

// load fails only where the last good copy cannot be read or written.
func (l *policyLoader) load(ctx context.Context, configMap *corev1.ConfigMap) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	invalid := l.apply(configMap)
	if l.invalid.Store(invalid != nil); invalid == nil {
		slog.Info("loaded the cluster's policy", "configMap", policyName, "exists", configMap.Name != "")
		return l.keepAsLastGood(ctx, configMap.Data[policyKey])
	}
	l.reporter.emit(configMap, warning("InvalidPolicy", fmt.Sprintf("%v; the last good policy holds", invalid)))
	select {
	case <-l.loaded:
		return nil
	default:
	}
	lastGood, err := l.configMaps.Get(ctx, lastGoodName, metav1.GetOptions{})
	if err == nil {
		logFailure("keeping the last good policy", l.apply(lastGood))
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	l.markLoaded()
	return nil
}

func (l *policyLoader) apply(configMap *corev1.ConfigMap) error {
	text, found := configMap.Data[policyKey]
	if !found {
		return fmt.Errorf("the ConfigMap %s has no key %s", configMap.Name, policyKey)
	}
	policy, err := sizer.ParseClusterPolicy([]byte(text))
	if err != nil {
		return fmt.Errorf("%s: %w", policyKey, err)
	}
	if text == noPolicy {
		policy = nil
	}
	l.sizer.SetClusterPolicy(policy)
	l.markLoaded()
	return nil
}

// keepAsLastGood is done by every replica, and all but the first find nothing to write.
func (l *policyLoader) keepAsLastGood(ctx context.Context, text string) error {
	data := map[string]string{policyKey: text}
	kept, err := l.configMaps.Get(ctx, lastGoodName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && text == noPolicy:
		return nil
	case apierrors.IsNotFound(err):
		_, err = l.configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: lastGoodName}, Data: data}, metav1.CreateOptions{})
	case err == nil && kept.Data[policyKey] != text:
		kept.Data = data
		_, err = l.configMaps.Update(ctx, kept, metav1.UpdateOptions{})
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsConflict(err) {
		return l.keepAsLastGood(ctx, text)
	}
	return err
}
