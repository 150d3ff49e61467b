groups:
  - name: podfit
    rules:
      - alert: PodfitNoLeader
        expr: absent(leader_election_master_status{name="podfit"} == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No replica of podfit leads, or the leader is not scraped.
          description: Without a leader no usage is sampled and no pod is resized. Look at podfit's pods and their logs.

      - alert: PodfitMetricsMissing
        expr: max by (namespace) (podfit_metrics_missing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: podfit gets no usage from the metrics API.
          description: Sizes no longer follow usage. See whether kubectl top pods works.

      # The API server ignores a failed call, so nothing else shows a bad certificate or a blocked port.
      - alert: PodfitWebhookFailing
        expr: sum(increase(apiserver_admission_webhook_fail_open_count{name="pods.podfit.io"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The API server cannot call podfit's webhook.
          description: New pods start at their template's size. Check the certificate, and that the control plane can reach port 9443.

      - alert: PodfitTaskFailing
        expr: sum by (namespace, task) (increase(podfit_failures_total{task!="sampling"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: podfit keeps failing at {{ $labels.task }}.
          description: Its log has the cause.

      - alert: PodfitPolicyInvalid
        expr: max by (namespace) (podfit_policy_invalid) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The ConfigMap podfit-policy is invalid.
          description: The last good policy stays in force. podfit's log has the cause.

      - alert: PodfitPaused
        expr: max by (namespace) (podfit_paused) == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: podfit has been paused for a day.
          description: No pod is resized, even after an OOM kill. To go on, delete the ConfigMap podfit-pause.

      # These two carry the workload's namespace, so that they reach its owners.
      - alert: PodfitWorkloadFailing
        expr: max by (workload_namespace, kind, workload, warning) (podfit_warning{warning=~"OOMLoop|NeedsNewPod|Unschedulable|Refused|UnderProvisioned"})
        for: 15m
        labels: {severity: warning, namespace: "{{ $labels.workload_namespace }}"}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has the warning {{ $labels.warning }}."
          description: Its annotation podfit.io/status has the details.

      - alert: PodfitWorkloadNeedsAttention
        expr: max by (workload_namespace, kind, workload, warning) (podfit_warning{warning!~"OOMLoop|NeedsNewPod|Unschedulable|Refused|UnderProvisioned"})
        for: 1h
        labels: {severity: info, namespace: "{{ $labels.workload_namespace }}"}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.workload_namespace }}/{{ $labels.workload }} has the warning {{ $labels.warning }}."
          description: Its annotation podfit.io/status has the details.
