{{- if .Values.autoscaling.enabled -}}
{{- $scaling := .Values.autoscaling }}
{{- if gt (int $scaling.minReplicas) (int $scaling.maxReplicas) }}
{{- fail "autoscaling.minReplicas is more than autoscaling.maxReplicas" }}
{{- end -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ include "interlock.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "interlock.name" . }}
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: External
      external:
        metric:
          name: interlock_queue_depth
          selector:
            matchLabels:
              job: {{ include "interlock.name" . }}
            {{- with .Values.queues }}
            matchExpressions:
              - {key: queue, operator: In, values: {{ toJson . }}}
            {{- end }}
        target:
          type: AverageValue
          averageValue: {{ $scaling.queuedRunsPerWorker | int | quote }}
    # Workers that keep the queue empty are not idle: this keeps them.
    - type: Pods
      pods:
        metric:
          name: interlock_worker_runs
        target:
          type: AverageValue
          averageValue: {{ $scaling.runsPerWorker | int | quote }}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: {{ $scaling.scaleDownAfterSeconds }}
      policies:
        - {type: Pods, value: 1, periodSeconds: 60}
{{- end }}
