apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: podfit
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: podfit-webhook
spec:
  secretName: podfit-webhook
  dnsNames: [podfit.podfit.svc]
  issuerRef: {name: podfit}
