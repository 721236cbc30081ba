# Your own S3 and Redis. Set the addresses here, and their two secrets in base/secrets.env.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [network.yaml]

configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - SIGHTWORD_S3_URL=https://s3.eu-west-1.amazonaws.com
      - SIGHTWORD_S3_BUCKET=sightword
      - SIGHTWORD_S3_ACCESS_KEY=your-access-key
      - SIGHTWORD_REDIS_URL=rediss://redis.example.com:6380/0 # with its port and database
      - KEDA_REDIS_TLS=true # whether that is rediss://

patches:
  - target: { kind: StatefulSet|Service|NetworkPolicy, name: redis|minio|servers }
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Service
      metadata: { name: any }
