apiVersion: v2
name: interlock
description: Workers that run AI-agent workflows as versioned graphs on Postgres.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
