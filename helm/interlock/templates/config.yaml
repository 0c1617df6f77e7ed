apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "interlock.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
data: {{- include "interlock.configData" . | nindent 2 }}
