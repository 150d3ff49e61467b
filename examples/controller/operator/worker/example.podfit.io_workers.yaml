---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: workers.example.podfit.io
spec:
  group: example.podfit.io
  names:
    kind: Worker
    listKind: WorkerList
    plural: workers
    singular: worker
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Worker keeps some pods of one image running.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what a Worker's pods should be.
            properties:
              image:
                type: string
              nodeSelector:
                additionalProperties:
                  type: string
                type: object
              policy:
                description: |-
                  Policy says how to size a workload. The zero value is the default. It holds
                  no floats and has a deep copy, so it can sit in a custom resource. Where
                  several apply, they combine by [Policy.Over].
                properties:
                  containers:
                    description: Containers overrides them by container name, field
                      by field.
                    items:
                      description: ContainerPolicy is the part of a [Policy] for one
                        container.
                      properties:
                        cpu:
                          description: ResourcePolicy is the part of a [Policy] for
                            CPU or for memory.
                          properties:
                            controlled:
                              description: Controlled is false to leave the resource
                                alone. Nil means true.
                              type: boolean
                            followClock:
                              description: |-
                                FollowClock, if true, lets the request follow the time of day, for a caller
                                that gives the time. It is for CPU only, and has no effect beside a Percentile or
                                an HPATargetPercent. The hours are learned only from usage that is observed under it.
                              type: boolean
                            hpaTargetPercent:
                              description: |-
                                HPATargetPercent, from 1 to 1000, is the utilisation that a Horizontal Pod
                                Autoscaler aims for. The request then puts a pod's usage in the busy hours at
                                that share, without a margin, so that the two do not chase each other. Zero means no HPA.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            limit:
                              description: Limit is what package fit does with the
                                limit. Empty means LimitAuto.
                              enum:
                              - auto
                              - keep
                              - ratio
                              - request
                              type: string
                            lowerLimit:
                              description: |-
                                LowerLimit says whether LimitRatio and LimitRequest may lower a limit.
                                Nil means true for memory, and false for CPU, where a low limit can keep
                                a container from starting. To hold a Guaranteed pod's class under LimitAuto,
                                a memory limit is lowered only if this is true.
                              type: boolean
                            marginPercent:
                              description: MarginPercent, from 0 to 1000, is added
                                to what either estimator gives.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            max:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            maxNodePercent:
                              description: |-
                                MaxNodePercent bounds the request by a share of the node's capacity,
                                from 1 to 100. Zero means 100.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            maxTemplate:
                              description: |-
                                MaxTemplate, if true, bounds the request by the one in the pod's
                                template. Package fit applies it.
                              type: boolean
                            min:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Min and Max bound the request.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            percentile:
                              description: |-
                                Percentile, from 1 to 100, replaces the default estimator with a plain
                                percentile of CPU usage or of daily memory peaks. With a MarginPercent of
                                15, a Percentile of 90 is the Vertical Pod Autoscaler's rule.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            risk:
                              description: Risk trades slack against overruns. Empty
                                means RiskNormal.
                              enum:
                              - low
                              - normal
                              - high
                              type: string
                            startupBoost:
                              description: |-
                                StartupBoost, if true, gives a new pod the CPU that its starts have needed
                                until it is Ready. It is for CPU only. Package sizer applies it.
                              type: boolean
                          type: object
                        memory:
                          description: ResourcePolicy is the part of a [Policy] for
                            CPU or for memory.
                          properties:
                            controlled:
                              description: Controlled is false to leave the resource
                                alone. Nil means true.
                              type: boolean
                            followClock:
                              description: |-
                                FollowClock, if true, lets the request follow the time of day, for a caller
                                that gives the time. It is for CPU only, and has no effect beside a Percentile or
                                an HPATargetPercent. The hours are learned only from usage that is observed under it.
                              type: boolean
                            hpaTargetPercent:
                              description: |-
                                HPATargetPercent, from 1 to 1000, is the utilisation that a Horizontal Pod
                                Autoscaler aims for. The request then puts a pod's usage in the busy hours at
                                that share, without a margin, so that the two do not chase each other. Zero means no HPA.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            limit:
                              description: Limit is what package fit does with the
                                limit. Empty means LimitAuto.
                              enum:
                              - auto
                              - keep
                              - ratio
                              - request
                              type: string
                            lowerLimit:
                              description: |-
                                LowerLimit says whether LimitRatio and LimitRequest may lower a limit.
                                Nil means true for memory, and false for CPU, where a low limit can keep
                                a container from starting. To hold a Guaranteed pod's class under LimitAuto,
                                a memory limit is lowered only if this is true.
                              type: boolean
                            marginPercent:
                              description: MarginPercent, from 0 to 1000, is added
                                to what either estimator gives.
                              format: int32
                              maximum: 1000
                              minimum: 0
                              type: integer
                            max:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            maxNodePercent:
                              description: |-
                                MaxNodePercent bounds the request by a share of the node's capacity,
                                from 1 to 100. Zero means 100.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            maxTemplate:
                              description: |-
                                MaxTemplate, if true, bounds the request by the one in the pod's
                                template. Package fit applies it.
                              type: boolean
                            min:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Min and Max bound the request.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            percentile:
                              description: |-
                                Percentile, from 1 to 100, replaces the default estimator with a plain
                                percentile of CPU usage or of daily memory peaks. With a MarginPercent of
                                15, a Percentile of 90 is the Vertical Pod Autoscaler's rule.
                              format: int32
                              maximum: 100
                              minimum: 0
                              type: integer
                            risk:
                              description: Risk trades slack against overruns. Empty
                                means RiskNormal.
                              enum:
                              - low
                              - normal
                              - high
                              type: string
                            startupBoost:
                              description: |-
                                StartupBoost, if true, gives a new pod the CPU that its starts have needed
                                until it is Ready. It is for CPU only. Package sizer applies it.
                              type: boolean
                          type: object
                        name:
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  cpu:
                    description: CPU and Memory apply to every container.
                    properties:
                      controlled:
                        description: Controlled is false to leave the resource alone.
                          Nil means true.
                        type: boolean
                      followClock:
                        description: |-
                          FollowClock, if true, lets the request follow the time of day, for a caller
                          that gives the time. It is for CPU only, and has no effect beside a Percentile or
                          an HPATargetPercent. The hours are learned only from usage that is observed under it.
                        type: boolean
                      hpaTargetPercent:
                        description: |-
                          HPATargetPercent, from 1 to 1000, is the utilisation that a Horizontal Pod
                          Autoscaler aims for. The request then puts a pod's usage in the busy hours at
                          that share, without a margin, so that the two do not chase each other. Zero means no HPA.
                        format: int32
                        maximum: 1000
                        minimum: 0
                        type: integer
                      limit:
                        description: Limit is what package fit does with the limit.
                          Empty means LimitAuto.
                        enum:
                        - auto
                        - keep
                        - ratio
                        - request
                        type: string
                      lowerLimit:
                        description: |-
                          LowerLimit says whether LimitRatio and LimitRequest may lower a limit.
                          Nil means true for memory, and false for CPU, where a low limit can keep
                          a container from starting. To hold a Guaranteed pod's class under LimitAuto,
                          a memory limit is lowered only if this is true.
                        type: boolean
                      marginPercent:
                        description: MarginPercent, from 0 to 1000, is added to what
                          either estimator gives.
                        format: int32
                        maximum: 1000
                        minimum: 0
                        type: integer
                      max:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      maxNodePercent:
                        description: |-
                          MaxNodePercent bounds the request by a share of the node's capacity,
                          from 1 to 100. Zero means 100.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      maxTemplate:
                        description: |-
                          MaxTemplate, if true, bounds the request by the one in the pod's
                          template. Package fit applies it.
                        type: boolean
                      min:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Min and Max bound the request.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      percentile:
                        description: |-
                          Percentile, from 1 to 100, replaces the default estimator with a plain
                          percentile of CPU usage or of daily memory peaks. With a MarginPercent of
                          15, a Percentile of 90 is the Vertical Pod Autoscaler's rule.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      risk:
                        description: Risk trades slack against overruns. Empty means
                          RiskNormal.
                        enum:
                        - low
                        - normal
                        - high
                        type: string
                      startupBoost:
                        description: |-
                          StartupBoost, if true, gives a new pod the CPU that its starts have needed
                          until it is Ready. It is for CPU only. Package sizer applies it.
                        type: boolean
                    type: object
                  keyBy:
                    description: |-
                      KeyBy is the most specific level at which history is kept and used.
                      Empty means LevelNode.
                    enum:
                    - workload
                    - class
                    - node
                    - pod
                    type: string
                  memory:
                    description: ResourcePolicy is the part of a [Policy] for CPU
                      or for memory.
                    properties:
                      controlled:
                        description: Controlled is false to leave the resource alone.
                          Nil means true.
                        type: boolean
                      followClock:
                        description: |-
                          FollowClock, if true, lets the request follow the time of day, for a caller
                          that gives the time. It is for CPU only, and has no effect beside a Percentile or
                          an HPATargetPercent. The hours are learned only from usage that is observed under it.
                        type: boolean
                      hpaTargetPercent:
                        description: |-
                          HPATargetPercent, from 1 to 1000, is the utilisation that a Horizontal Pod
                          Autoscaler aims for. The request then puts a pod's usage in the busy hours at
                          that share, without a margin, so that the two do not chase each other. Zero means no HPA.
                        format: int32
                        maximum: 1000
                        minimum: 0
                        type: integer
                      limit:
                        description: Limit is what package fit does with the limit.
                          Empty means LimitAuto.
                        enum:
                        - auto
                        - keep
                        - ratio
                        - request
                        type: string
                      lowerLimit:
                        description: |-
                          LowerLimit says whether LimitRatio and LimitRequest may lower a limit.
                          Nil means true for memory, and false for CPU, where a low limit can keep
                          a container from starting. To hold a Guaranteed pod's class under LimitAuto,
                          a memory limit is lowered only if this is true.
                        type: boolean
                      marginPercent:
                        description: MarginPercent, from 0 to 1000, is added to what
                          either estimator gives.
                        format: int32
                        maximum: 1000
                        minimum: 0
                        type: integer
                      max:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      maxNodePercent:
                        description: |-
                          MaxNodePercent bounds the request by a share of the node's capacity,
                          from 1 to 100. Zero means 100.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      maxTemplate:
                        description: |-
                          MaxTemplate, if true, bounds the request by the one in the pod's
                          template. Package fit applies it.
                        type: boolean
                      min:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Min and Max bound the request.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      percentile:
                        description: |-
                          Percentile, from 1 to 100, replaces the default estimator with a plain
                          percentile of CPU usage or of daily memory peaks. With a MarginPercent of
                          15, a Percentile of 90 is the Vertical Pod Autoscaler's rule.
                        format: int32
                        maximum: 100
                        minimum: 0
                        type: integer
                      risk:
                        description: Risk trades slack against overruns. Empty means
                          RiskNormal.
                        enum:
                        - low
                        - normal
                        - high
                        type: string
                      startupBoost:
                        description: |-
                          StartupBoost, if true, gives a new pod the CPU that its starts have needed
                          until it is Ready. It is for CPU only. Package sizer applies it.
                        type: boolean
                    type: object
                  minHistorySeconds:
                    description: |-
                      MinHistorySeconds is for how long, to within half an hour, a container must
                      have been observed in any pod before its answers are ready. For a job it is the time
                      that three runs or more have spanned. Zero means seven days, or three runs, until which
                      an answer is ready but [Estimate.RaiseOnly].
                    format: int32
                    minimum: 0
                    type: integer
                  podMinCPU:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      PodMinCPU and PodMinMemory are the least that the sized containers of one
                      pod request together. Package fit applies them.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  podMinMemory:
                    anyOf:
                    - type: integer
                    - type: string
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                type: object
              replicas:
                format: int32
                minimum: 0
                type: integer
              requests:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Requests is what a pod gets until its usage is known.
                type: object
            required:
            - image
            - replicas
            - requests
            type: object
          status:
            description: Status is what is known of them.
            properties:
              readyReplicas:
                format: int32
                type: integer
              sizing:
                description: |-
                  Status is a pod's targets and their reasons, in a form that can sit in a custom
                  resource. It holds no floats and no times, so it changes only when an answer does.
                properties:
                  containers:
                    items:
                      description: ContainerStatus is the part of a [Status] for one
                        container.
                      properties:
                        cpu:
                          description: |-
                            ResourceStatus is the part of a [Status] for CPU or for memory. Memory's
                            target and range are rounded up to whole MiB.
                          properties:
                            basis:
                              description: Basis is whose history the target comes
                                from, and Driver what in it set the level.
                              type: string
                            driver:
                              description: Driver names the part of the history that
                                set an [Estimate]'s level.
                              type: string
                            explanation:
                              description: Explanation says the same in words, with
                                the amount of history and each bound that changed
                                the target.
                              type: string
                            lower:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            request:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            saved:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Saved is Template less Request. It is negative
                                for a pod that has grown.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            state:
                              description: State says whether the target can be acted
                                on.
                              enum:
                              - no-data
                              - uncontrolled
                              - insufficient-data
                              - ready
                              type: string
                            target:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Target is the value to request. A request
                                from Lower to Upper is near enough.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            template:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                Template is what the template requests, and Request what the kubelet has granted
                                the pod, or what a new pod gets.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            upper:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          required:
                          - state
                          type: object
                        memory:
                          description: |-
                            ResourceStatus is the part of a [Status] for CPU or for memory. Memory's
                            target and range are rounded up to whole MiB.
                          properties:
                            basis:
                              description: Basis is whose history the target comes
                                from, and Driver what in it set the level.
                              type: string
                            driver:
                              description: Driver names the part of the history that
                                set an [Estimate]'s level.
                              type: string
                            explanation:
                              description: Explanation says the same in words, with
                                the amount of history and each bound that changed
                                the target.
                              type: string
                            lower:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            request:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            saved:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Saved is Template less Request. It is negative
                                for a pod that has grown.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            state:
                              description: State says whether the target can be acted
                                on.
                              enum:
                              - no-data
                              - uncontrolled
                              - insufficient-data
                              - ready
                              type: string
                            target:
                              anyOf:
                              - type: integer
                              - type: string
                              description: Target is the value to request. A request
                                from Lower to Upper is near enough.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            template:
                              anyOf:
                              - type: integer
                              - type: string
                              description: |-
                                Template is what the template requests, and Request what the kubelet has granted
                                the pod, or what a new pod gets.
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                            upper:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          required:
                          - state
                          type: object
                        name:
                          type: string
                      required:
                      - cpu
                      - memory
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  warnings:
                    items:
                      description: Warning is something that sizing cannot mend, and
                        a person should look at.
                      properties:
                        container:
                          description: Container is empty for a warning about the
                            whole workload.
                          type: string
                        kind:
                          description: WarningKind is the kind of a [Warning]. Its
                            value suits an event's reason or a metric's label.
                          type: string
                        message:
                          description: Message stays the same for as long as the warning
                            holds, so that events are not repeated.
                          type: string
                      required:
                      - container
                      - kind
                      - message
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
