apiVersion: example.podfit.io/v1
kind: Worker
metadata:
  name: mailer
spec:
  replicas: 2
  image: registry.example.com/mailer:1.0
  requests: {cpu: 300m, memory: 512Mi}
  policy:
    cpu: {risk: low}
    memory: {min: 64Mi}
