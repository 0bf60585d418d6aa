// Package openapi owns the description of the API, the page that shows it, and the
// check that a request has only the parameters described.
package openapi

import (
	"embed"
	"fmt"
	"io/fs"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml"
)

//go:embed *.yaml
var openAPIFiles embed.FS

// JSON returns the description of every role's routes, as JSON.
func JSON() ([]byte, error) {
	document, err := openAPI()
	if err != nil {
		return nil, err
	}
	return json.Marshal(document, json.Deterministic(true))
}

var openAPI = sync.OnceValues(func() (*openAPIDocument, error) { return joinTopics(openAPIFiles) })

// openAPIHead is what one file says for the whole document.
type openAPIHead struct {
	OpenAPI  string         `json:"openapi"`
	Info     jsontext.Value `json:"info"`
	Servers  jsontext.Value `json:"servers"`
	Tags     jsontext.Value `json:"tags"`
	Security jsontext.Value `json:"security"`
}

// definitions stay raw, so that fields are shown in the order they were written.
type definitions map[string]jsontext.Value

type openAPIDocument struct {
	openAPIHead
	Paths      definitions            `json:"paths"`
	Components map[string]definitions `json:"components"`

	restricted []restrictedRoute
}

// joinTopics makes one document of files that each describe a topic.
func joinTopics(files fs.FS) (*openAPIDocument, error) {
	names, err := fs.Glob(files, "*.yaml")
	if err != nil {
		return nil, err
	}
	document := &openAPIDocument{Paths: definitions{}, Components: map[string]definitions{}}
	for _, name := range names {
		if err := document.addTopic(files, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := document.describeFilter(); err != nil {
		return nil, err
	}
	return document, document.completeOperations()
}

func (d *openAPIDocument) addTopic(files fs.FS, name string) error {
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	text, err = yaml.YAMLToJSON(text)
	if err != nil {
		return err
	}
	var topic openAPIDocument
	if err := json.Unmarshal(text, &topic, json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	if topic.OpenAPI != "" {
		d.openAPIHead = topic.openAPIHead
	}
	for kind, added := range topic.Components {
		if d.Components[kind] == nil {
			d.Components[kind] = definitions{}
		}
		if err := d.Components[kind].add(added); err != nil {
			return err
		}
	}
	return d.Paths.add(topic.Paths)
}

func (d definitions) add(added definitions) error {
	for name, definition := range added {
		if d[name] != nil {
			return fmt.Errorf("%s is defined in another file too", name)
		}
		d[name] = definition
	}
	return nil
}
