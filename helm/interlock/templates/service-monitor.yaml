{{- if .Values.serviceMonitor.enabled -}}
{{- if not (or .Values.serviceMonitor.token (dig "server" "public_metrics" false (fromToml .Values.config))) }}
{{- fail "/metrics would refuse Prometheus: set serviceMonitor.token, or public_metrics = true under [server] in config" }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "interlock.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels: {{- include "interlock.releaseLabels" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with .Values.serviceMonitor.token }}
      authorization:
        type: Bearer
        credentials: {{- toYaml . | nindent 10 }}
      {{- end }}
{{- end }}
