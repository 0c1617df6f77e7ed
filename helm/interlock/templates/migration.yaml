{{- if .Values.migration.enabled -}}
# A hook runs before the release's own ConfigMap exists, so it brings a copy.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "interlock.name" . }}-migrate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
data: {{- include "interlock.configData" . | nindent 2 }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "interlock.name" . }}-migrate
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "0"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: {{ .Values.migration.deadlineSeconds | int }}
  template:
    metadata:
      labels:
        {{- $own := set (include "interlock.releaseLabels" . | fromYaml) "app.kubernetes.io/component" "migration" }}
        {{- merge $own .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "interlock.pod" (list . (print (include "interlock.name" .) "-migrate")) | nindent 6 }}
      restartPolicy: Never
      containers:
        - name: migrate
          args: [interlock, db, migrate]
          {{- include "interlock.container" . | nindent 10 }}
{{- end }}
