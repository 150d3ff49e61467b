package controller

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/checkpoint"
)

// reasonImported, on conditionFetching, is how any later leader knows that an object's checkpoints are in.
const reasonImported = "CheckpointsImported"

// checkpoints is those of one namespace. They are large and seldom needed, so they are not cached.
type checkpoints struct {
	server    client.Reader
	namespace string
	// byVPA is nil until they have been asked for.
	byVPA map[string][]unstructured.Unstructured
	// err is why they could not be listed.
	err error
}

func (c *checkpoints) of(ctx context.Context, vpaName string) (objects []unstructured.Unstructured, listed bool) {
	if c.byVPA == nil {
		c.byVPA = map[string][]unstructured.Unstructured{}
		list := newVPAList(vpaKind + "Checkpoint")
		if err := c.server.List(ctx, list, client.InNamespace(c.namespace)); !meta.IsNoMatchError(err) {
			c.err = err
		}
		for _, object := range list.Items {
			owner, _, _ := unstructured.NestedString(object.Object, "spec", "vpaObjectName")
			c.byVPA[owner] = append(c.byVPA[owner], object)
		}
	}
	return c.byVPA[vpaName], c.err == nil
}

func (s *vpaStatus) saysImported() bool {
	done := meta.FindStatusCondition(s.Conditions, conditionFetching)
	return done != nil && done.Reason == reasonImported
}

// importOnce waits for members, since they say under which workloads the history goes.
func (a vpaAdapter) importOnce(ctx context.Context, v *vpa, status *vpaStatus, members []member, saved *checkpoints) {
	if len(members) == 0 || status.saysImported() {
		return
	}
	objects, listed := saved.of(ctx, v.Name)
	if !listed {
		return
	}
	var refused []string
	for i := range objects {
		if err := a.importCheckpoint(&objects[i], members); err != nil {
			refused = append(refused, err.Error())
		}
	}
	message := fmt.Sprintf("imported %d of %d checkpoints", len(objects)-len(refused), len(objects))
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: conditionFetching, Status: metav1.ConditionFalse, Reason: reasonImported, Message: strings.Join(append([]string{message}, refused...), "; "),
	})
}

// saveImports comes before any object says that its checkpoints are in, or a crash would
// lose them for good. If it fails they are imported again, which counts nothing twice.
func (a vpaAdapter) saveImports(ctx context.Context, answers []vpaAnswer) error {
	isNew := func(answer vpaAnswer) bool { return answer.next.saysImported() && !answer.has.saysImported() }
	if !slices.ContainsFunc(answers, isNew) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := a.rec.Save(ctx)
	if _, othersSaved := errors.AsType[recommender.RecordErrors](err); err == nil || othersSaved {
		return err
	}
	for i := range answers {
		if isNew(answers[i]) {
			meta.RemoveStatusCondition(&answers[i].next.Conditions, conditionFetching)
		}
	}
	return err
}

func (a vpaAdapter) importCheckpoint(object *unstructured.Unstructured, members []member) error {
	text, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	read, err := checkpoint.Read(bytes.NewReader(text))
	if len(read) == 0 {
		return err
	}
	for _, m := range members {
		if podspec.Find(m.spec, read[0].Container) == nil {
			continue
		}
		if err := a.rec.ObserveSummary(recommender.Container{Workload: m.Target.Workload, Name: read[0].Container}, read[0].Summary); err != nil {
			return fmt.Errorf("%s: %w", object.GetName(), err)
		}
	}
	return nil
}
