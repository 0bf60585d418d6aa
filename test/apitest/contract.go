package apitest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// contract is an OpenAPI document, ready to judge replies by.
type contract struct {
	operations []*operation
	// refusal is the body of a reply to a request that no operation covers.
	refusal *jsonschema.Schema
}

type operation struct {
	method, path string
	pattern      *regexp.Regexp
	query        []string
	responses    map[string]response
	succeeded    atomic.Bool
}

type response struct {
	requiredHeaders []string
	// bodies has a key for each media type, and a schema for those that are JSON.
	bodies map[string]*jsonschema.Schema
	frames map[string]*jsonschema.Schema
}

func fetchContract(url string) (*contract, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s: %s", url, reply.Status, text)
	}
	return parseContract(text)
}

// find prefers an operation that has the very path, since one is documented both with and without /v1.
func (c *contract) find(request *http.Request) (found *operation) {
	for _, op := range c.operations {
		if op.method == request.Method && op.pattern.MatchString(request.URL.EscapedPath()) && (found == nil || op.path == request.URL.Path) {
			found = op
		}
	}
	return found
}

// check returns how an exchange departs from the document, if it does.
func (c *contract) check(reply Reply) error {
	if version := reply.Header.Get("API-Version"); version != "1" {
		return fmt.Errorf("API-Version is %q", version)
	}
	op := c.find(reply.request)
	if op == nil {
		if reply.Status != http.StatusNotFound && reply.Status != http.StatusMethodNotAllowed {
			return errors.New("the route is not documented")
		}
		return validate(c.refusal, reply.Body)
	}
	for name := range reply.request.URL.Query() {
		if !slices.Contains(op.query, name) {
			return fmt.Errorf("the parameter %q is not documented", name)
		}
	}
	documented, ok := op.responses[strconv.Itoa(reply.Status)]
	if !ok {
		return fmt.Errorf("the status %d is not documented", reply.Status)
	}
	if reply.Status < http.StatusBadRequest {
		op.succeeded.Store(true)
	}
	return documented.check(reply)
}

func (r response) check(reply Reply) error {
	for _, name := range r.requiredHeaders {
		if reply.Header.Get(name) == "" {
			return fmt.Errorf("the header %s is missing", name)
		}
	}
	if len(r.bodies) == 0 && len(reply.Body) == 0 {
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	schema, ok := r.bodies[mediaType]
	switch {
	case !ok:
		return fmt.Errorf("the media type %q is not documented", mediaType)
	case schema == nil:
		return nil
	}
	return validate(schema, reply.Body)
}

func (c *contract) checkFrame(request *http.Request, frame Frame) error {
	schema := c.find(request).responses["200"].frames[frame.Event]
	if schema == nil {
		return fmt.Errorf("the frame %q is not documented", frame.Event)
	}
	return validate(schema, []byte(frame.Data))
}

func (c *contract) unexercised() (names []string) {
	for _, op := range c.operations {
		if !op.succeeded.Load() {
			names = append(names, op.method+" "+op.path)
		}
	}
	slices.Sort(names)
	return names
}

func validate(schema *jsonschema.Schema, text []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return fmt.Errorf("not JSON: %w", err)
	}
	return schema.Validate(value)
}
