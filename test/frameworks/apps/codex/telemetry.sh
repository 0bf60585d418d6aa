export OTEL_RESOURCE_ATTRIBUTES="$OTEL_RESOURCE_ATTRIBUTES,enduser.id=$USER"
mkdir -p ~/.codex && cat >> ~/.codex/config.toml <<END

[otel]
environment = "staging"
log_user_prompt = true

[otel.exporter.otlp-http]
endpoint = "$AEP_SERVER/v1/logs"
protocol = "binary"
headers = { x-api-key = "$AEP_API_KEY" }
END
