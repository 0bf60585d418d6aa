export OTEL_EXPORTER_OTLP_ENDPOINT="$AEP_SERVER"
export OTEL_EXPORTER_OTLP_HEADERS="x-api-key=$AEP_API_KEY"
export OTEL_SERVICE_NAME=trips
export OTEL_RESOURCE_ATTRIBUTES=deployment.environment.name=staging,service.version=1.4.2
