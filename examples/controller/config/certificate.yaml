---
# Source: podfit/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: podfit-webhook
  namespace: "podfit"
spec:
  secretName: podfit-webhook
  dnsNames: [podfit.podfit.svc]
  issuerRef: {name: podfit}
---
# Source: podfit/templates/certificate.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: podfit
  namespace: "podfit"
spec:
  selfSigned: {}

