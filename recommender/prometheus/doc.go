// Package prometheus turns the cAdvisor and kube-state-metrics series in a
// Prometheus into samples and OOM kills, for pods long deleted too.
//
// A [Source] reads one cluster. [Source.Check] says what the server lacks and
// how to get it. [Source.Sync] backfills on its first call and catches up on
// later ones. [Source.CatchUp] does so across restarts, from a watermark that
// the recommender keeps. [Source.Running] lists the current requests.
//
// The labels of kube-prometheus-stack and of the prometheus chart are found
// without configuration. Series are joined here and not in PromQL, so that
// duplicates neither add up nor fail a query, and a pod without node series
// still counts for its workload. Keys equal those of package target, so
// history and live samples join.
package prometheus
