# The controller, answering VerticalPodAutoscalers too. See docs/vpa.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: podfit
resources:
  - ../../config
  - rbac.yaml
patches:
  - target: {kind: Deployment, name: podfit}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --vpa-recommender=podfit
