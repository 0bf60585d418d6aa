from google.adk.telemetry.setup import maybe_set_otel_providers

# The user and the conversation are the runner's user_id and session_id.
maybe_set_otel_providers()
