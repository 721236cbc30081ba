apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [scaling.yaml, network.yaml]

# The triggers follow the services' own Redis. So list this component after `external`.
replacements:
  - source: { kind: ConfigMap, name: settings, fieldPath: data.SIGHTWORD_REDIS_URL, options: { delimiter: /, index: 2 } }
    targets: [{ select: { kind: ScaledObject }, fieldPaths: [spec.triggers.0.metadata.address] }]
  - source: { kind: ConfigMap, name: settings, fieldPath: data.SIGHTWORD_REDIS_URL, options: { delimiter: /, index: 3 } }
    targets: [{ select: { kind: ScaledObject }, fieldPaths: [spec.triggers.0.metadata.databaseIndex] }]
  - source: { kind: ConfigMap, name: settings, fieldPath: data.KEDA_REDIS_TLS }
    targets: [{ select: { kind: ScaledObject }, fieldPaths: [spec.triggers.0.metadata.enableTLS] }]
