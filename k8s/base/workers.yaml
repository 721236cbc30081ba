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
      initContainers:
        - { name: kernels, image: sightword-ingestion }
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
      initContainers:
        - { name: kernels, image: sightword-trainer }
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
      initContainers:
        - { name: kernels, image: sightword-indexer }
      containers:
        - name: main
          image: sightword-indexer
          resources:
            requests: { cpu: "500m", memory: 1Gi }
            limits: { memory: 8Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backfill
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: backfill }
  template:
    metadata:
      labels: { app.kubernetes.io/name: backfill }
    spec:
      initContainers:
        - { name: kernels, image: sightword-backfill }
      containers:
        - name: main
          image: sightword-backfill
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 4Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: embedder
spec:
  replicas: 0 # until the component `meaning` lifts this
  selector:
    matchLabels: { app.kubernetes.io/name: embedder }
  template:
    metadata:
      labels: { app.kubernetes.io/name: embedder }
    spec:
      initContainers:
        - { name: kernels, image: sightword-embedder }
      containers:
        - name: main
          image: sightword-embedder
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 4Gi }
