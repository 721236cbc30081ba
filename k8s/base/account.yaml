# It has no rights in the cluster. A cloud's role for the bucket is bound to it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sightword
