{{- if .Values.disruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "interlock.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  # Without Postgres no worker is ready, and that must not hold up the drain of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "interlock.workerLabels" . | nindent 6 }}
{{- end }}
