# `python3 -m tools.up --kubernetes` writes secrets.env; then `kubectl apply -k k8s/base`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sightword

resources:
  - namespace.yaml
  - account.yaml
  - api.yaml
  - workers.yaml
  - redis.yaml
  - minio.yaml
  - network.yaml

patches:
  - path: every-pod.yaml
    target: { kind: Deployment|StatefulSet }
  - path: every-service.yaml
    target: { kind: Deployment }
  - path: every-worker.yaml
    target: { kind: Deployment, name: ingestion|trainer|indexer|backfill|embedder }

labels:
  - pairs: { app.kubernetes.io/part-of: sightword }
    includeTemplates: true

configMapGenerator:
  - name: settings
    literals:
      - SIGHTWORD_S3_URL=http://minio:9000
      - SIGHTWORD_S3_ACCESS_KEY=sightword
      - SIGHTWORD_REDIS_URL=redis://redis.sightword.svc:6379/0
      - KEDA_REDIS_TLS=false

secretGenerator:
  - name: secrets
    envs: [secrets.env]

# Give each a newName in the registry that you pushed it to.
images:
  - { name: sightword-api, newTag: 0.2.0 }
  - { name: sightword-ingestion, newTag: 0.2.0 }
  - { name: sightword-trainer, newTag: 0.2.0 }
  - { name: sightword-indexer, newTag: 0.2.0 }
  - { name: sightword-backfill, newTag: 0.2.0 }
  - { name: sightword-embedder, newTag: 0.2.0 }
