{{/* Each issuer has a Secret of its own, so that neither inherits the other's when certManager changes. */}}
{{- define "podfit.certificateSecret" -}}
{{ ternary "podfit-webhook" "podfit-webhook-self-signed" .Values.certManager }}
{{- end }}

{{- define "podfit.webhookHost" -}}
podfit.{{ .Release.Namespace }}.svc
{{- end }}
