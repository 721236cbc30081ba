apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: api }
  template:
    metadata:
      labels: { app.kubernetes.io/name: api }
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: api }
      initContainers:
        - { name: kernels, image: sightword-api }
      containers:
        - name: main
          image: sightword-api
          ports:
            - { name: http, containerPort: 8000 }
          env:
            - name: SIGHTWORD_API_KEY
              valueFrom: { secretKeyRef: { name: secrets, key: SIGHTWORD_API_KEY } }
            - name: SIGHTWORD_READ_KEY
              valueFrom: { secretKeyRef: { name: secrets, key: SIGHTWORD_READ_KEY } }
            - name: SIGHTWORD_API_WORKERS
              valueFrom: { resourceFieldRef: { resource: requests.cpu } }
          lifecycle:
            preStop: # the Service needs a moment to stop sending requests here
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 8Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector: { app.kubernetes.io/name: api }
  ports:
    - { name: http, port: 8000, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: api
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: api }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: api }
