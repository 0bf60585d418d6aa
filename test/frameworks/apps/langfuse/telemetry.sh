# Without these, the SDK still sends scores, images and audio to Langfuse's cloud.
export LANGFUSE_BASE_URL="$AEP_SERVER" LANGFUSE_MEDIA_UPLOAD_ENABLED=false
export LANGFUSE_TRACING_ENVIRONMENT=staging LANGFUSE_RELEASE=1.4.2
