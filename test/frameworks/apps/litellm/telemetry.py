import litellm

litellm.callbacks = ["otel"]
