---
# Source: podfit/templates/webhook.yaml
apiVersion: v1
kind: Service
metadata:
  name: podfit
  namespace: "podfit"
  labels: {app.kubernetes.io/name: podfit}
spec:
  selector: {app.kubernetes.io/name: podfit}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: metrics, port: 8080, targetPort: metrics}
---
# Source: podfit/templates/webhook.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: podfit
  annotations:
    cert-manager.io/inject-ca-from: podfit/podfit-webhook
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
      service: {namespace: "podfit", name: podfit, path: /size-pod}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["podfit"]}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
