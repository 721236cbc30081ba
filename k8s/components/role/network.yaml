# EKS Pod Identity's agent. A web identity needs only port 443, which `external` opens.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pod-identity
spec:
  podSelector:
    matchLabels: { sightword/role: service }
  policyTypes: [Egress]
  egress:
    - ports: [{ port: 80 }]
      to: [{ ipBlock: { cidr: 169.254.170.23/32 } }]
