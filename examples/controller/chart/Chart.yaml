apiVersion: v2
name: podfit
description: Sizes the CPU and memory of pods from their usage.
type: application
version: 0.1.0
kubeVersion: ">=1.34.0-0"
