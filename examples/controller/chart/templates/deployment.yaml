{{- if not .Values.priorityClassName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: podfit
description: podfit outlasts the workloads that it sizes, and preempts none of them.
value: 1000000
preemptionPolicy: Never
---
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: podfit
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: podfit}
  template:
    metadata:
      labels: {app.kubernetes.io/name: podfit}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: podfit
      priorityClassName: {{ .Values.priorityClassName | default "podfit" | quote }}
      {{- range $field, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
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
          image: {{ required "set image to the controller's image, which `make image` builds" .Values.image | quote }}
          args:
            - --storage={{ if .Values.postgresSecret }}postgres{{ else }}configmap{{ end }}
            - --own-namespace=$(POD_NAMESPACE)
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            {{- with .Values.prometheus.url }}
            - {{ print "--prometheus=" . | quote }}
            {{- end }}
            {{- with .Values.prometheus.matcher }}
            - {{ print "--prometheus-matcher=" . | quote }}
            {{- end }}
            {{- if .Values.prometheus.httpConfigSecret }}
            - --prometheus-http-config=/prometheus/http_config.yaml
            {{- end }}
            {{- with .Values.vpaRecommender }}
            - {{ print "--vpa-recommender=" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- with .Values.postgresSecret }}
            - name: PODFIT_POSTGRES_URL
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: url}
            {{- end }}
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
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: certs, mountPath: /certs, readOnly: true}
            {{- if .Values.prometheus.httpConfigSecret }}
            - {name: prometheus, mountPath: /prometheus, readOnly: true}
            {{- end }}
      volumes:
        - name: certs
          secret: {secretName: {{ include "podfit.certificateSecret" . }}}
        {{- with .Values.prometheus.httpConfigSecret }}
        - name: prometheus
          secret: {secretName: {{ quote . }}}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: podfit
  namespace: {{ .Release.Namespace | quote }}
spec:
  # Neither a single replica nor a broken one may hold up a node's drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: podfit}
