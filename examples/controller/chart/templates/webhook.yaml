{{- $caBundle := "" }}
{{- if not .Values.certManager }}
{{- $name := include "podfit.certificateSecret" . }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $host := include "podfit.webhookHost" . }}
{{- $new := genSelfSignedCertWithKey "podfit" nil (list $host) 3650 (genPrivateKey "ecdsa") }}
{{- $data = dict "tls.crt" (b64enc $new.Cert) "tls.key" (b64enc $new.Key) }}
{{- end }}
{{- $caBundle = get $data "tls.crt" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
---
{{- end }}
apiVersion: v1
kind: Service
metadata:
  name: podfit
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: podfit}
spec:
  selector: {app.kubernetes.io/name: podfit}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: podfit
  {{- if .Values.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/podfit-webhook
  {{- end }}
webhooks:
  - name: pods.podfit.io
    admissionReviewVersions: [v1]
    sideEffects: None
    # A controller that is down or slow must not keep a pod from being created.
    failurePolicy: Ignore
    timeoutSeconds: 3
    # A sidecar that a later webhook injects must be sized too, and must fit beside the others.
    reinvocationPolicy: IfNeeded
    clientConfig:
      service: {namespace: {{ .Release.Namespace | quote }}, name: podfit, path: /size-pod}
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [{{ .Release.Namespace | quote }}]}
        {{- with .Values.namespaces }}
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
        {{- end }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
