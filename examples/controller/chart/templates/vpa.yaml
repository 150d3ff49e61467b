{{- if .Values.vpaRecommender }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfit-vpa
rules:
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers/status]
    verbs: [patch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalercheckpoints]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podfit-vpa
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podfit-vpa}
subjects:
  - {kind: ServiceAccount, name: podfit, namespace: {{ .Release.Namespace | quote }}}
{{- end }}
