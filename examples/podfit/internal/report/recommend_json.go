package report

import (
	"io"
	"maps"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
)

type jsonReport struct {
	Recommendations []jsonRow       `json:"recommendations"`
	AsOf            time.Time       `json:"asOf,omitzero"`
	Note            string          `json:"note,omitempty"`
	Reserved        *jsonReserved   `json:"reserved,omitempty"`
	MonthlySaving   *float64        `json:"monthlySaving,omitempty"`
	Prices          Prices          `json:"prices,omitzero"`
	Namespaces      []jsonNamespace `json:"namespaces,omitempty"`
}

type jsonNamespace struct {
	Namespace     string        `json:"namespace"`
	Reserved      *jsonReserved `json:"reserved"`
	MonthlySaving *float64      `json:"monthlySaving"`
}

type jsonReserved struct {
	CPU    *jsonTotal `json:"cpu,omitempty"`
	Memory *jsonTotal `json:"memory,omitempty"`
}

type jsonTotal struct {
	Before   float64 `json:"before"`
	OneValue float64 `json:"oneValue"`
	After    float64 `json:"after"`
	Waiting  float64 `json:"waiting,omitempty"`
}

type jsonRow struct {
	Namespace       string            `json:"namespace"`
	Kind            string            `json:"kind"`
	Workload        string            `json:"workload"`
	Container       string            `json:"container"`
	NodeClass       string            `json:"nodeClass"`
	NodeClassLabels string            `json:"nodeClassLabels,omitempty"`
	Node            string            `json:"node,omitempty"`
	Pod             string            `json:"pod,omitempty"`
	NodeCPU         float64           `json:"nodeCPU,omitempty"`
	NodeMemory      float64           `json:"nodeMemory,omitempty"`
	Pods            int               `json:"pods,omitempty"`
	Ended           bool              `json:"ended,omitempty"`
	Basis           recommender.Basis `json:"basis"`
	CPU             *jsonEstimate     `json:"cpu,omitempty"`
	Memory          *jsonEstimate     `json:"memory,omitempty"`
	MonthlySaving   *float64          `json:"monthlySaving,omitempty"`
	Warnings        []string          `json:"warnings,omitempty"`
	Reasons         []string          `json:"reasons,omitempty"`
}

type jsonEstimate struct {
	Lower           float64            `json:"lower"`
	Target          float64            `json:"target"`
	Upper           float64            `json:"upper"`
	Current         *float64           `json:"current,omitempty"`
	CurrentLimit    float64            `json:"currentLimit,omitempty"`
	Request         float64            `json:"request,omitempty"`
	Limit           float64            `json:"limit,omitempty"`
	RequestToCome   float64            `json:"requestToCome,omitempty"`
	ReadyInSeconds  int64              `json:"readyInSeconds,omitempty"`
	Status          string             `json:"status"`
	Basis           recommender.Basis  `json:"basis"`
	Driver          recommender.Driver `json:"driver,omitempty"`
	HistorySeconds  int64              `json:"historySeconds"`
	ObservedSeconds int64              `json:"observedSeconds"`
	PageCache       float64            `json:"pageCache,omitempty"`
	Trend           jsonTrend          `json:"trend,omitzero"`
	OOMFloor        float64            `json:"oomFloor,omitempty"`
	OOMLimit        float64            `json:"oomLimit,omitempty"`
	Ceiling         float64            `json:"ceiling,omitempty"`
	StartupPeak     float64            `json:"startupPeak,omitempty"`
	Bounds          []jsonBound        `json:"bounds,omitempty"`
	RaiseOnly       bool               `json:"raiseOnly,omitempty"`
	Throttled       bool               `json:"throttled,omitempty"`
	FollowsBound    bool               `json:"followsBound,omitempty"`
	Leaking         bool               `json:"leaking,omitempty"`
	AtCeiling       bool               `json:"atCeiling,omitempty"`
}

type jsonTrend struct {
	Intercept float64 `json:"intercept"`
	Slope     float64 `json:"slope"`
	Exponent  float64 `json:"exponent"`
}

type jsonBound struct {
	Bound  string  `json:"bound"`
	Before float64 `json:"before"`
}

// WriteJSON writes the rows, sorted by name, in cores and bytes.
func (r *Recommendations) WriteJSON(w io.Writer) error {
	out := jsonReport{Recommendations: []jsonRow{}, AsOf: r.options.AsOf.UTC(), Note: r.options.Note}
	for _, c := range r.byName() {
		for _, line := range c.rows {
			out.Recommendations = append(out.Recommendations, jsonRow{
				Namespace: line.Workload.Namespace, Kind: line.Workload.Kind, Workload: line.Workload.Name, Container: line.Name,
				NodeClass: line.Node.Class, NodeClassLabels: line.Node.ClassLabels, Node: line.Node.Name, Pod: line.Pod,
				NodeCPU: line.Node.CPU, NodeMemory: line.Node.Memory,
				Pods: line.current.running(), Ended: line.current.Ended, Basis: basisOf(&line.answer), CPU: line.json(cpu), Memory: line.json(memory),
				MonthlySaving: r.monthlySaving(&line.total), Warnings: line.concerns(), Reasons: line.reasons,
			})
		}
	}
	if r.total.known() {
		out.Reserved, out.MonthlySaving, out.Prices = r.total.json(), r.monthlySaving(&r.total), r.options.Prices
	}
	for _, namespace := range slices.Sorted(maps.Keys(r.namespaces)) {
		if t := r.namespaces[namespace]; t.known() {
			out.Namespaces = append(out.Namespaces, jsonNamespace{namespace, t.json(), r.monthlySaving(t)})
		}
	}
	return writeJSON(w, out)
}

func (r *Recommendations) monthlySaving(t *total) *float64 {
	return valueOf(recommender.Reading{Value: t.saving(r.options.Prices), Valid: t.known()})
}

func (t *total) json() *jsonReserved {
	return &jsonReserved{CPU: t.resources[cpu].json(), Memory: t.resources[memory].json()}
}

func (t reserved) json() *jsonTotal {
	if !t.known {
		return nil
	}
	return &jsonTotal{Before: t.before, OneValue: t.oneValue, After: t.after, Waiting: t.waiting}
}

func (r *row) json(res resource) *jsonEstimate {
	e := res.of(&r.answer)
	if !e.Known() {
		return nil
	}
	out := &jsonEstimate{
		Lower: e.Lower, Target: e.Target, Upper: e.Upper,
		Status: e.Status.String(), Basis: e.Basis, Driver: e.Driver, HistorySeconds: int64(e.History.Seconds()),
		Trend: jsonTrend(e.Trend), OOMFloor: e.OOMFloor, OOMLimit: e.OOMLimit, Ceiling: e.Ceiling, StartupPeak: e.StartupPeak,
		Current: valueOf(r.current.of(res)), CurrentLimit: r.template.limit(res), Request: r.today.request(res), Limit: r.today.limit(res),
		ReadyInSeconds: int64(e.ReadyIn.Seconds()), ObservedSeconds: int64(e.Observed.Seconds()), PageCache: e.PageCache,
		RaiseOnly: e.RaiseOnly, Throttled: e.Throttled, FollowsBound: e.FollowsBound, Leaking: e.Leaking, AtCeiling: e.AtCeiling,
	}
	if toCome := r.allDay.request(res); toCome != out.Request {
		out.RequestToCome = toCome
	}
	for bound, before := range e.Adjustments.All() {
		out.Bounds = append(out.Bounds, jsonBound{Bound: bound.String(), Before: before})
	}
	return out
}
