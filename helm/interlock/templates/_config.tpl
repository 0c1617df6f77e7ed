{{/* The operator's file is mounted as it was written. The chart reads it, so that no setting is given twice. */}}

{{- define "interlock.configData" -}}
{{- $config := fromToml .Values.config -}}
{{- if hasKey $config "Error" -}}
{{- fail (printf "config is not valid TOML: %s" $config.Error) -}}
{{- end -}}
{{- toYaml (merge (dict "interlock.toml" .Values.config) .Values.files) -}}
{{- end -}}

{{/* A duration of the table [worker], in whole seconds. Takes the root, the key and Interlock's default. */}}
{{- define "interlock.workerSeconds" -}}
{{- $key := index . 1 -}}
{{- $given := dig "worker" $key (index . 2) (fromToml (first .).Values.config) | toString | trim -}}
{{- if not (regexMatch "^[0-9]+(\\.[0-9]+)? ?(ms|s|m|h|d)?$" $given) -}}
{{- fail (printf "config: worker.%s is %q, which is not a duration such as \"90s\" or \"5m\"" $key $given) -}}
{{- end -}}
{{- $unit := get (dict "" 1 "ms" 0.001 "s" 1 "m" 60 "h" 3600 "d" 86400) (regexFind "[a-z]+$" $given) -}}
{{- mulf (regexFind "^[0-9.]+" $given) $unit | ceil | int -}}
{{- end -}}
