package main

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks/internal/otlpjson"
)

const apiKey = "aep_recording"

// collector stands where the server would. It wants the same paths and a key, so a recipe that
// would not reach the server cannot be recorded.
type collector struct{ requests []frameworks.Request }

func (c *collector) serve(w http.ResponseWriter, r *http.Request) error {
	if r.Header.Get("X-Api-Key") != apiKey && r.Header.Get("Authorization") != "Bearer "+apiKey {
		return errors.New("the request has no API key")
	}
	body, err := readBody(r)
	if err != nil {
		return err
	}
	request := frameworks.Request{Path: r.URL.Path, ContentType: r.Header.Get("Content-Type"), Body: body}
	w.Header().Set("Content-Type", request.ContentType)
	switch request.Path {
	case "/v1/metrics":
		// The server keeps no metrics.
	case "/v1/traces", "/v1/logs":
		c.requests = append(c.requests, request)
	case "/events":
		c.requests = append(c.requests, request)
		w.WriteHeader(http.StatusAccepted)
	default:
		return errors.New("the server has no such route")
	}
	if request.ContentType != otlpjson.Protobuf {
		_, err = io.WriteString(w, "{}")
	}
	return err
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	plain, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}
