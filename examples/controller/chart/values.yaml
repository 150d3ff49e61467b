# The controller's image, such as REGISTRY/podfit-controller@sha256:...
image: ""
imagePullSecrets: []

# Whether cert-manager issues the webhook's certificate. Otherwise Helm makes one, and keeps it across upgrades.
certManager: false

# The text of the cluster's policy file: --set-file policy=policy.yaml. A change needs no restart.
policy: ""

# The namespaces to watch. The default is all.
namespaces: []

# A Secret whose key "url" names a PostgreSQL database for the history. The default is ConfigMaps.
postgresSecret: ""

# A Prometheus to backfill from.
prometheus:
  url: ""
  # Matchers for every query, such as cluster="a".
  matcher: ""
  # A Secret whose key "http_config.yaml" has credentials, TLS settings and headers. Its other keys are files beside that one.
  httpConfigSecret: ""

# The recommender name under which to answer VerticalPodAutoscalers, such as podfit or default.
vpaRecommender: ""

# More flags, such as --cool-down=1h.
extraArgs: []

monitoring:
  # A ServiceMonitor and a PrometheusRule, which need the Prometheus operator.
  serviceMonitor: false
  alerts: false
  # A ConfigMap that Grafana's sidecar loads.
  dashboard: false
  # Labels for those three. kube-prometheus-stack looks for {release: ITS-RELEASE}.
  labels: {}

replicas: 2
# No limit, because the cache grows with the cluster.
resources:
  requests: {cpu: 100m, memory: 256Mi}
# An existing priority class. The default is one of the chart's own, which preempts nothing.
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
