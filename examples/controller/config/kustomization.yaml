apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: podfit
resources:
  - namespace.yaml
  # make manifests renders the rest from ../chart.
  - rbac.yaml
  - deployment.yaml
  - webhook.yaml
  - certificate.yaml # needs cert-manager
images:
  - name: podfit-controller
    newName: podfit-controller # where you pushed it
    newTag: latest
