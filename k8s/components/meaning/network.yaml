# The trainer downloads the model once, and shares it through the bucket.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trainer-to-hub
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: trainer }
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 443 }]
