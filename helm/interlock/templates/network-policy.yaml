{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "interlock.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "interlock.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "interlock.releaseLabels" . | nindent 6 }}
  policyTypes:
    - Ingress
    {{- if .Values.networkPolicy.egress }}
    - Egress
    {{- end }}
  {{- /* A rule with an empty list of peers would admit everyone. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports:
        - {port: http, protocol: TCP}
  {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
