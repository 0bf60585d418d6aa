// Package otlpjson lets a recorded request be read and edited as JSON, whichever encoding it came in.
// The ids of a protobuf request are in base64, so its JSON is not for sending.
package otlpjson

import (
	logsv1 "go.opentelemetry.io/proto/otlp/logs/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// Protobuf is the content type of OTLP's binary encoding.
const Protobuf = "application/x-protobuf"

// Decode returns the request's body as JSON.
func Decode(request frameworks.Request) ([]byte, error) {
	if request.ContentType != Protobuf {
		return request.Body, nil
	}
	message := messageFor(request)
	if err := proto.Unmarshal(request.Body, message); err != nil {
		return nil, err
	}
	return protojson.Marshal(message)
}

// Encode turns JSON from Decode back into a body for the request.
func Encode(request frameworks.Request, text []byte) ([]byte, error) {
	if request.ContentType != Protobuf {
		return text, nil
	}
	message := messageFor(request)
	if err := protojson.Unmarshal(text, message); err != nil {
		return nil, err
	}
	return proto.Marshal(message)
}

func messageFor(request frameworks.Request) proto.Message {
	if request.Path == "/v1/logs" {
		return &logsv1.LogsData{}
	}
	return &tracev1.TracesData{}
}
