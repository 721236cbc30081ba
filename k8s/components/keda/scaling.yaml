# A running task has left its queue, so an empty queue does not mean idle workers: one replica
# always stays, and the others go only after five quiet minutes, the autoscaler's default.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: ingestion
spec:
  scaleTargetRef: { name: ingestion }
  minReplicaCount: 1
  maxReplicaCount: 16
  triggers:
    - type: redis
      metadata:
        address: from-the-settings
        databaseIndex: "0"
        enableTLS: "false"
        passwordFromEnv: SIGHTWORD_REDIS_PASSWORD
        listName: sightword.ingestion
        listLength: "2"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: trainer
spec:
  scaleTargetRef: { name: trainer }
  minReplicaCount: 1
  maxReplicaCount: 3
  triggers:
    - type: redis
      metadata:
        address: from-the-settings
        databaseIndex: "0"
        enableTLS: "false"
        passwordFromEnv: SIGHTWORD_REDIS_PASSWORD
        listName: sightword.trainer
        listLength: "1"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: indexer
spec:
  scaleTargetRef: { name: indexer }
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: redis
      metadata:
        address: from-the-settings
        databaseIndex: "0"
        enableTLS: "false"
        passwordFromEnv: SIGHTWORD_REDIS_PASSWORD
        listName: sightword.indexer
        listLength: "2"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: backfill
spec:
  scaleTargetRef: { name: backfill }
  minReplicaCount: 1
  maxReplicaCount: 16
  triggers:
    - type: redis
      metadata:
        address: from-the-settings
        databaseIndex: "0"
        enableTLS: "false"
        passwordFromEnv: SIGHTWORD_REDIS_PASSWORD
        listName: sightword.backfill
        listLength: "2"
