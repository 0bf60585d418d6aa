# Every provider is the scripted model, and the keys are made up.
export OPENAI_BASE_URL="$MODEL_URL/v1" OPENAI_API_KEY=scripted
export ANTHROPIC_BASE_URL="$MODEL_URL" ANTHROPIC_API_KEY=scripted
export GOOGLE_GEMINI_BASE_URL="$MODEL_URL" GOOGLE_API_KEY=scripted

# The vendors' own telemetry, downloads and checks for updates are off.
export DO_NOT_TRACK=1
export LANGSMITH_TRACING=false
export TRACELOOP_TELEMETRY=false
export LITELLM_LOCAL_MODEL_COST_MAP=true
export CREWAI_DISABLE_TELEMETRY=true CREWAI_TRACING_ENABLED=false CREWAI_DISABLE_VERSION_CHECK=true
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
export AWS_EC2_METADATA_DISABLED=true NO_GCE_CHECK=true

# Whatever still tries to leave the machine meets a proxy that refuses it and fails the recording.
export HTTP_PROXY="$PROXY_URL" HTTPS_PROXY="$PROXY_URL" NO_PROXY=127.0.0.1
export NODE_USE_ENV_PROXY=1
