apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9100" }
    spec:
      containers:
        - name: main
          ports:
            - { name: http, containerPort: 9100 }
          env:
            # A thread for each requested core, rounded up, rather than for each of the node's.
            - name: SIGHTWORD_THREADS
              valueFrom: { resourceFieldRef: { resource: requests.cpu } }
