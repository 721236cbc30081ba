# No replica counts, so that applying this again undoes neither kubectl scale nor KEDA.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingestion
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: ingestion }
  template:
    metadata:
      labels: { app.kubernetes.io/name: ingestion }
    spec:
      containers:
        - name: main
          image: sightword-ingestion
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 4Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainer
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: trainer }
  template:
    metadata:
      labels: { app.kubernetes.io/name: trainer }
    spec:
      containers:
        - name: main
          image: sightword-trainer
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 8Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: indexer
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: indexer }
  template:
    metadata:
      labels: { app.kubernetes.io/name: indexer }
    spec:
      containers:
        - name: main
          image: sightword-indexer
          resources:
            requests: { cpu: "500m", memory: 1Gi }
            limits: { memory: 8Gi }
