{{/* What a worker's pod and the migration's share. Takes the root and the name of a ConfigMap. */}}
{{- define "interlock.pod" -}}
{{- $values := (first .).Values -}}
{{/* A Service named interlock would otherwise set INTERLOCK_* variables. */ -}}
enableServiceLinks: false
automountServiceAccountToken: {{ $values.automountServiceAccountToken }}
securityContext: {{- toYaml $values.podSecurityContext | nindent 2 }}
{{- range $key := list "serviceAccountName" "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
volumes:
  - name: config
    configMap:
      name: {{ last . }}
  - name: scratch
    emptyDir:
      sizeLimit: {{ $values.scratchSize }}
  {{- with $values.volumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}

{{/* What their containers share. It ends with `env`, so that a template can add to that list. */}}
{{- define "interlock.container" -}}
{{- with .Values.image -}}
{{- $version := ternary (printf "@%s" .digest) (printf ":%s" (.tag | default $.Chart.AppVersion)) (ne .digest "") -}}
image: {{ print .repository $version | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
workingDir: /app
securityContext: {{- toYaml .Values.securityContext | nindent 2 }}
resources: {{- toYaml .Values.resources | nindent 2 }}
volumeMounts:
  {{- /* File by file, so that the image's own files in /app stay in sight. */}}
  {{- range $name := prepend (keys .Values.files | sortAlpha) "interlock.toml" }}
  - name: config
    mountPath: {{ print "/app/" $name | quote }}
    subPath: {{ quote $name }}
    readOnly: true
  {{- end }}
  - name: scratch
    mountPath: /tmp
  {{- with .Values.volumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- with .Values.envFrom }}
envFrom: {{- toYaml . | nindent 2 }}
{{- end }}
env:
  - name: INTERLOCK_CONFIG
    value: /app/interlock.toml
  - name: INTERLOCK_DATABASE_URL
    valueFrom:
      secretKeyRef: {{- toYaml .Values.databaseUrl | nindent 8 }}
  {{- with .Values.env }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end -}}
