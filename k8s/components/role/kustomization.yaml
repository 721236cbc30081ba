# After `external`: reach Amazon S3 through an IAM role, with no keys. Set the role here; with EKS
# Pod Identity, drop the annotation and associate the role with the service account instead.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [network.yaml]

configMapGenerator:
  - name: settings
    behavior: merge
    literals: [SIGHTWORD_S3_ACCESS_KEY=]

patches:
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: sightword
        annotations: { eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/sightword" }
  - target: { kind: Deployment }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: any }
      spec:
        template:
          spec:
            containers:
              - name: main
                env: [{ name: SIGHTWORD_S3_SECRET_KEY, $patch: delete }]
