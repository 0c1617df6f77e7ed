{{/* Short enough for the suffixes that the templates add. */}}
{{- define "interlock.name" -}}
{{- ternary .Release.Name (printf "%s-interlock" .Release.Name) (contains "interlock" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "interlock.releaseLabels" -}}
app.kubernetes.io/name: interlock
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "interlock.workerLabels" -}}
{{ include "interlock.releaseLabels" . }}
app.kubernetes.io/component: worker
{{- end -}}

{{- define "interlock.labels" -}}
{{ include "interlock.releaseLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}
