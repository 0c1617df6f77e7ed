{{- if .Values.prometheusRule.enabled -}}
{{- $own := printf "job=%q, namespace=%q" (include "interlock.name" .) .Release.Namespace -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "interlock.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec: {{- .Files.Get "files/alerts.yaml" | replace "job=\"interlock\"" $own | fromYaml | toYaml | nindent 2 }}
{{- end }}
