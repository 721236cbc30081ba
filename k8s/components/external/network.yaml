# Narrow this with a `to` that names your servers' addresses.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: external-servers
spec:
  podSelector:
    matchLabels: { sightword/role: service }
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 443 }, { port: 9000 }, { port: 6379 }, { port: 6380 }]
