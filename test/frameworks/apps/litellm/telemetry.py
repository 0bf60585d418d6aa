import litellm
import tracing  # noqa: F401

litellm.callbacks = ["otel"]
