# Without this, LiteLLM writes each call over the attributes of the span around it.
export USE_OTEL_LITELLM_REQUEST_SPAN=true
