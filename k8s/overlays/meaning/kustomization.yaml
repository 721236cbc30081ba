apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sightword
resources: [../../base]
components: [../../components/meaning]
