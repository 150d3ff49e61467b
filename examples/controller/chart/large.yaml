# Values for up to 150,000 pods. ConfigMaps hold some 3,000 workloads.
postgresSecret: podfit-postgres
resources:
  requests: {cpu: 500m, memory: 3Gi}
# Each save rewrites every record that has a new sample.
extraArgs: [--save-interval=10m]
