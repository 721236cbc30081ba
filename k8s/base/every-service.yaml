# What the API and the workers have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      labels: { sightword/role: service }
    spec:
      terminationGracePeriodSeconds: 30
      serviceAccountName: sightword
      initContainers:
        # numba reads only a cache that it can write to, and a volume would hide the image's.
        - name: kernels
          command: [cp, -R, /var/cache/kernels/., /kernels]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: kernels, mountPath: /kernels }
      containers:
        - name: main
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: SIGHTWORD_S3_SECRET_KEY
              valueFrom: { secretKeyRef: { name: secrets, key: SIGHTWORD_S3_SECRET_KEY } }
            - name: SIGHTWORD_REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: secrets, key: SIGHTWORD_REDIS_PASSWORD } }
          startupProbe: # an old processor needs the kernels compiled anew
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 90
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts:
            - { name: cache, mountPath: /var/cache/sightword }
            - { name: kernels, mountPath: /var/cache/kernels }
      volumes:
        - { name: cache, emptyDir: {} }
        - { name: kernels, emptyDir: {} }
