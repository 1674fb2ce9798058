# Keeps the pipeline `shop` current. Its source.location must be on S3, since a pod's disk is not kept.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lakehand-shop
spec:
  replicas: 1
  strategy: {type: Recreate}  # a second process does no harm, and no good
  selector:
    matchLabels: {app: lakehand-shop}
  template:
    metadata:
      labels: {app: lakehand-shop}
    spec:
      serviceAccountName: lakehand  # bound to an IAM role
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: lakehand
          image: registry.example.com/lakehand:latest  # built from the Dockerfile
          args: [cdc, run, shop, --watch, 10s, --config, "s3://lake/lakehand.yaml", --threads, "2", --memory, 1GB]
          envFrom:
            - secretRef: {name: lakehand-shop}  # PGPASSWORD, and any variable of the configuration
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {memory: 1536Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: spill, mountPath: /tmp}
      volumes:
        - {name: spill, emptyDir: {}}
