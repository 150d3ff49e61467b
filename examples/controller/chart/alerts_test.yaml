# promtool test rules alerts_test.yaml. The series are synthetic.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: no leader alerts, but a change of leader does not
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="podfit", pod="a"}', values: 1x10 stale}
      - {series: 'leader_election_master_status{name="podfit", pod="b"}', values: 0x13 1x20 0x30}
      - {series: 'leader_election_master_status{name="another"}', values: 1x70}
    alert_rule_test:
      - {alertname: PodfitNoLeader, eval_time: 13m}
      - {alertname: PodfitNoLeader, eval_time: 30m}
      - alertname: PodfitNoLeader
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No replica of podfit leads, or the leader is not scraped.
              description: Without a leader no usage is sampled and no pod is resized. Look at podfit's pods and their logs.

  - name: the leader alone knows that metrics are missing
    interval: 1m
    input_series:
      - {series: 'podfit_metrics_missing{namespace="podfit", pod="a"}', values: 0x19 1x20}
      - {series: 'podfit_metrics_missing{namespace="podfit", pod="b"}', values: 0x40}
    alert_rule_test:
      - {alertname: PodfitMetricsMissing, eval_time: 25m}
      - alertname: PodfitMetricsMissing
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: podfit}
            exp_annotations:
              summary: podfit gets no usage from the metrics API.
              description: Sizes no longer follow usage. See whether kubectl top pods works.

  - name: webhook calls that keep failing alert, but those of one rollout do not
    interval: 1m
    input_series:
      - {series: 'apiserver_admission_webhook_fail_open_count{name="pods.podfit.io"}', values: 0 5x59 5+1x60}
      - {series: 'apiserver_admission_webhook_fail_open_count{name="another"}', values: 0+1x120}
    alert_rule_test:
      - {alertname: PodfitWebhookFailing, eval_time: 10m}
      - {alertname: PodfitWebhookFailing, eval_time: 40m}
      - alertname: PodfitWebhookFailing
        eval_time: 100m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The API server cannot call podfit's webhook.
              description: New pods start at their template's size. Check the certificate, and that the control plane can reach port 9443.

  - name: a task that keeps failing alerts, but sampling has its own alert
    interval: 1m
    input_series:
      - {series: 'podfit_failures_total{namespace="podfit", task="storing history"}', values: 1+1x60}
      - {series: 'podfit_failures_total{namespace="podfit", task="sampling"}', values: 1+1x60}
      - {series: 'podfit_failures_total{namespace="podfit", task="publishing"}', values: 1x29 2x30}
    alert_rule_test:
      - alertname: PodfitTaskFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: podfit, task: storing history}
            exp_annotations:
              summary: podfit keeps failing at storing history.
              description: Its log has the cause.

  - name: an invalid policy alerts once for all replicas, until it is mended
    interval: 1m
    input_series:
      - {series: 'podfit_policy_invalid{namespace="podfit", pod="a"}', values: 1x10 0x10}
      - {series: 'podfit_policy_invalid{namespace="podfit", pod="b"}', values: 1x10 0x10}
    alert_rule_test:
      - alertname: PodfitPolicyInvalid
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: podfit}
            exp_annotations:
              summary: The ConfigMap podfit-policy is invalid.
              description: The last good policy stays in force. podfit's log has the cause.
      - {alertname: PodfitPolicyInvalid, eval_time: 18m}

  - name: a pause alerts after a day
    interval: 1m
    input_series:
      - {series: 'podfit_paused{namespace="podfit"}', values: 0x59 1x1500}
    alert_rule_test:
      - {alertname: PodfitPaused, eval_time: 24h30m}
      - alertname: PodfitPaused
        eval_time: 25h1m
        exp_alerts:
          - exp_labels: {severity: info, namespace: podfit}
            exp_annotations:
              summary: podfit has been paused for a day.
              description: No pod is resized, even after an OOM kill. To go on, delete the ConfigMap podfit-pause.

  - name: each warning gives one alert, in the namespace of its workload
    interval: 1m
    input_series:
      - series: podfit_warning{namespace="podfit", workload_namespace="shop", kind="Deployment", workload="web", container_name="app", warning="OOMLoop"}
        values: 1x70
      - series: podfit_warning{namespace="podfit", workload_namespace="shop", kind="Deployment", workload="web", container_name="proxy", warning="OOMLoop"}
        values: 1x70
      - series: podfit_warning{namespace="podfit", workload_namespace="data", kind="StatefulSet", workload="db", container_name="app", warning="MemoryLeak"}
        values: 1x70
    alert_rule_test:
      - {alertname: PodfitWorkloadFailing, eval_time: 10m}
      - {alertname: PodfitWorkloadNeedsAttention, eval_time: 50m}
      - alertname: PodfitWorkloadFailing
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, workload_namespace: shop, kind: Deployment, workload: web, warning: OOMLoop}
            exp_annotations:
              summary: Deployment shop/web has the warning OOMLoop.
              description: Its annotation podfit.io/status has the details.
      - alertname: PodfitWorkloadNeedsAttention
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: info, namespace: data, workload_namespace: data, kind: StatefulSet, workload: db, warning: MemoryLeak}
            exp_annotations:
              summary: StatefulSet data/db has the warning MemoryLeak.
              description: Its annotation podfit.io/status has the details.
