# An embedder with work keeps its core busy, so this needs no view of the queue.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: embedder
  labels: { extra: meaning }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: embedder }
  minReplicas: 1
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
