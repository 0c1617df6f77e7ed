{{- $drain := include "interlock.workerSeconds" (list . "drain_timeout" 60) }}
{{- $grace := include "interlock.workerSeconds" (list . "grace" 5) }}
{{- $stall := include "interlock.workerSeconds" (list . "max_stall" 60) }}
{{- $leaveService := 5 }}
{{- $lastCommit := 20 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "interlock.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels: {{- include "interlock.workerLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "interlock.workerLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include "interlock.configData" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "interlock.pod" (list . (include "interlock.name" .)) | nindent 6 }}
      # A kill before the drain ends would turn writes in flight into unknown outcomes.
      terminationGracePeriodSeconds: {{ add $leaveService $drain $grace $lastCommit }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "interlock.workerLabels" . | nindent 14 }}
      containers:
        - name: worker
          args:
            - interlock
            - serve
            - --host=0.0.0.0
            - --port=8080
            - --name=$(POD_NAME)
            {{- range .Values.queues }}
            - {{ print "--queue=" . | quote }}
            {{- end }}
          {{- include "interlock.container" . | nindent 10 }}
            - name: INTERLOCK_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {{- toYaml .Values.adminToken | nindent 18 }}
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: http, containerPort: 8080}
          lifecycle:
            # An idle worker drains at once, sooner than the Service stops sending it requests.
            preStop:
              sleep: {seconds: {{ $leaveService }}}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Outlasts max_stall, for which a tool may block the event loop.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: {{ add (div $stall 10) 3 }}
