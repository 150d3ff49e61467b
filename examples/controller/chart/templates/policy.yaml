{{- with .Values.policy }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: podfit-policy
  namespace: {{ $.Release.Namespace | quote }}
data:
  policy.yaml: {{ toJson . }}
{{- end }}
