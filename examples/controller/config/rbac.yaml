---
# Source: podfit/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: podfit
  namespace: "podfit"
---
# Source: podfit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: podfit
rules:
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, limitranges, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods, nodes]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  # Only mode auto uses this.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # These write podfit's annotations. Through the status, no spec can be changed.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments/status, replicasets/status, statefulsets/status, daemonsets/status]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [cronjobs/status, jobs/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
# Source: podfit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: podfit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podfit}
subjects:
  - {kind: ServiceAccount, name: podfit, namespace: "podfit"}
---
# Source: podfit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: podfit
  namespace: "podfit"
rules:
  # RBAC cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [podfit]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfit-pause, podfit-policy]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfit-last-good-policy]
    verbs: [get, update]
  # These hold the history under --storage=configmap.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [podfit-0, podfit-1, podfit-2, podfit-3, podfit-4, podfit-5, podfit-6, podfit-7,
      podfit-8, podfit-9, podfit-10, podfit-11, podfit-12, podfit-13, podfit-14, podfit-15]
    verbs: [get, update]
---
# Source: podfit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: podfit
  namespace: "podfit"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: podfit}
subjects:
  - {kind: ServiceAccount, name: podfit, namespace: "podfit"}
