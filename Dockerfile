ARG BUILD_IMAGE=golang:1.26
ARG BASE_IMAGE=gcr.io/distroless/static-debian12:nonroot
# Name an image that holds /aep to package a binary that is built already.
ARG BINARY_IMAGE=build

FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /aep \
    -ldflags "-s -w ${VERSION:+-X github.com/aep-pipeline/aep-pipeline/pkg/config.Version=$VERSION}" ./cmd/aep

FROM $BINARY_IMAGE AS binary

FROM $BASE_IMAGE
COPY --from=binary /aep /usr/local/bin/aep
# By number, so that Kubernetes can tell that it is not root.
USER 65532:65532
EXPOSE 8787 4317
ENTRYPOINT ["/usr/local/bin/aep"]
