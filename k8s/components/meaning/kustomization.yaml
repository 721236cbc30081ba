# Search by meaning: starts the embedder, and gives the model's runtime to those that use it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scaling.yaml, network.yaml]

patches:
  - target: { kind: Deployment, name: embedder }
    patch: |
      - op: remove
        path: /spec/replicas

# Appends "-meaning" to the tag, whichever registry the base names.
replacements:
  - source: { kind: HorizontalPodAutoscaler, name: embedder, fieldPath: metadata.labels.extra }
    targets:
      - select: { kind: Deployment }
        reject: [{ name: ingestion }, { name: indexer }, { name: backfill }]
        fieldPaths:
          - spec.template.spec.containers.0.image
          - spec.template.spec.initContainers.0.image
        options: { delimiter: "-", index: 99 }
