apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-the-rest
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchLabels: { sightword/role: service }
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: 8000 }] # the API, which asks for a key
    - ports: [{ port: 9100 }] # the workers' metrics
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: [{ port: 6379 }, { port: 9000 }]
      to:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/name, operator: In, values: [redis, minio] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: servers
spec:
  podSelector:
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [redis, minio] }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 6379 }, { port: 9000 }]
      from:
        - podSelector:
            matchLabels: { sightword/role: service }
