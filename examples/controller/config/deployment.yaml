---
# Source: podfit/templates/deployment.yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: podfit
description: podfit outlasts the workloads that it sizes, and preempts none of them.
value: 1000000
preemptionPolicy: Never
---
# Source: podfit/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podfit
  namespace: "podfit"
spec:
  # Neither a single replica nor a broken one may hold up a node's drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: podfit}
---
# Source: podfit/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podfit
  namespace: "podfit"
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: podfit}
  template:
    metadata:
      labels: {app.kubernetes.io/name: podfit}
    spec:
      serviceAccountName: podfit
      priorityClassName: "podfit"
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: podfit}
      containers:
        - name: controller
          image: "podfit-controller"
          args:
            - --storage=configmap
            - --own-namespace=$(POD_NAMESPACE)
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: certs, mountPath: /certs, readOnly: true}
      volumes:
        - name: certs
          secret: {secretName: podfit-webhook}
