# No image is published: build the Dockerfile, add your tools, and name the result here.
image:
  repository: interlock
  tag: "" # the chart's appVersion by default
  digest: "" # sha256:..., in place of the tag
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Secrets that you have made. The chart holds none.
databaseUrl: {name: interlock, key: database-url}
adminToken: {name: interlock, key: admin-token}

# The text of interlock.toml, mounted in /app. Pass a file with --set-file config=interlock.toml.
config: ""
# Small files to mount beside it, by name, such as tools.py.
files: {}

replicas: 2 # unless autoscaling is enabled
queues: [] # each becomes a --queue

# Runs `interlock db migrate` before each install and upgrade.
migration:
  enabled: true
  deadlineSeconds: 600

service:
  type: ClusterIP
  port: 8080
  annotations: {}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Needs an adapter that serves two of Interlock's metrics to Kubernetes.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  queuedRunsPerWorker: 100
  runsPerWorker: 500
  scaleDownAfterSeconds: 300

networkPolicy:
  enabled: false
  # Who may call the API and scrape it: NetworkPolicy peers. By default, pods of this namespace.
  from:
    - podSelector: {}
  # NetworkPolicy egress rules. With any, only these and DNS are allowed: include Postgres.
  egress: []

serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}
  # A Secret with a viewer's token, as {name, key}. Not needed with `public_metrics = true`.
  token: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# A worker is one process and uses about one core, so add workers rather than cores.
resources:
  requests: {cpu: 500m, memory: 512Mi}
  limits: {memory: 2Gi}
scratchSize: 1Gi # of /tmp, which holds the tasks' scratch folders

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# Interlock never calls the Kubernetes API. Name an existing account if your tools need one.
serviceAccountName: ""
automountServiceAccountToken: false

# Passed to the workers' pods and the migration's as they are.
env: []
envFrom: []
volumes: []
volumeMounts: []
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
