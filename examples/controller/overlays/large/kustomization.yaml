# The controller for up to 150,000 pods, as with ../../chart/large.yaml. See docs/controller.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../config
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: podfit, namespace: podfit}
      spec:
        template:
          spec:
            containers:
              - name: controller
                # ConfigMaps hold some 3,000 workloads.
                args: [--storage=postgres, --own-namespace=$(POD_NAMESPACE), --save-interval=10m]
                env:
                  - name: PODFIT_POSTGRES_URL
                    valueFrom:
                      secretKeyRef: {name: podfit-postgres, key: url}
                resources:
                  requests: {cpu: 500m, memory: 3Gi}
