{{- if .Values.certManager }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: podfit
  namespace: {{ .Release.Namespace | quote }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: podfit-webhook
  namespace: {{ .Release.Namespace | quote }}
spec:
  secretName: {{ include "podfit.certificateSecret" . }}
  dnsNames: [{{ include "podfit.webhookHost" . }}]
  issuerRef: {name: podfit}
{{- end }}
