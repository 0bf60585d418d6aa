// Package payloadschema owns the JSON Schemas that a payload can name in its
// "$schema": the built-in one and the operator's. It never fetches anything.
package payloadschema

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/sync/semaphore"
)

const (
	builtInName = "tool-called.schema.json"
	builtInID   = "https://aep.dev/schemas/payloads/" + builtInName
)

//go:embed tool-called.schema.json
var builtIn []byte

// Set is a fixed set of compiled schemas. It is safe for concurrent use.
type Set struct {
	byID   map[string]*file
	byName map[string]*file
	// checking holds a unit for each value of the large payloads that are being checked.
	checking *semaphore.Weighted
}

type file struct {
	path     string
	document any
	schema   *jsonschema.Schema
	// opposite is {"not": schema}. Under "not" the library keeps no details of failures.
	opposite *jsonschema.Schema
}

// Load compiles the built-in schema and, unless dir is "", each *.json file
// directly in dir. A file named tool-called replaces the built-in schema.
//
// A reference, in a payload or in a "$ref", finds a schema by its "$id", or else
// by its last path segment: order, order.json and order.schema.json are one name.
func Load(dir string) (*Set, error) {
	paths, err := schemaFiles(dir)
	if err != nil {
		return nil, fmt.Errorf("payload schemas: %w", err)
	}
	s := &Set{byID: map[string]*file{}, byName: map[string]*file{}, checking: semaphore.NewWeighted(maxValuesAtOnce)}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err == nil {
			err = s.add(path, text)
		}
		if err != nil {
			return nil, fileError(path, err)
		}
	}
	if s.find(builtInID) == nil {
		if err := s.add(builtInName, builtIn); err != nil {
			return nil, fileError(builtInName, err)
		}
		paths = append(paths, builtInName)
	}

	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseLoader(loader{s})
	for _, path := range paths {
		name := filepath.Base(path)
		if err := s.byName[shortName(name)].compile(compiler, url.PathEscape(name)); err != nil {
			return nil, fileError(path, err)
		}
	}
	return s, nil
}

func (f *file) compile(compiler *jsonschema.Compiler, name string) (err error) {
	f.schema, err = compiler.Compile("aep:///" + name)
	if err != nil {
		return err
	}
	if err := compiler.AddResource("aep-not:///"+name, map[string]any{"not": map[string]any{"$ref": "aep:///" + name}}); err != nil {
		return err
	}
	f.opposite, err = compiler.Compile("aep-not:///" + name)
	return err
}

func fileError(path string, err error) error {
	return fmt.Errorf("payload schema %s: %w", path, err)
}

func schemaFiles(dir string) (paths []string, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		// A ConfigMap mount has its files as links into hidden directories, so
		// links count and hidden names do not.
		name := entry.Name()
		if !entry.IsDir() && !strings.HasPrefix(name, ".") && strings.EqualFold(filepath.Ext(name), ".json") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

func (s *Set) add(path string, text []byte) error {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	// Stricter than decode, and says where: a repeated keyword is a mistake.
	if err := json.Unmarshal(text, new(jsontext.Value)); err != nil {
		return fmt.Errorf("not valid JSON in UTF-8: %w", err)
	}
	document, err := decode(text)
	if err != nil {
		return err
	}
	f := &file{path: path, document: document}

	name := shortName(filepath.Base(path))
	if other := s.byName[name]; other != nil {
		return fmt.Errorf("%s has the name %q too", other.path, name)
	}
	s.byName[name] = f

	object, _ := document.(map[string]any)
	if id, _ := object["$id"].(string); id != "" {
		id = strings.TrimSuffix(id, "#")
		if other := s.byID[id]; other != nil {
			return fmt.Errorf("%s has the $id %q too", other.path, id)
		}
		s.byID[id] = f
	}
	return nil
}

func shortName(name string) string {
	if ext := filepath.Ext(name); strings.EqualFold(ext, ".json") {
		return strings.TrimSuffix(strings.TrimSuffix(name, ext), ".schema")
	}
	return name
}

func (s *Set) find(ref string) *file {
	ref = strings.TrimSuffix(ref, "#")
	if f := s.byID[ref]; f != nil {
		return f
	}
	name := ref[strings.LastIndexByte(ref, '/')+1:]
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	return s.byName[shortName(name)]
}

// loader answers every "$ref" from the set, in place of the library's loader,
// which would read any file.
type loader struct{ set *Set }

func (l loader) Load(ref string) (any, error) {
	if f := l.set.find(ref); f != nil {
		return f.document, nil
	}
	return nil, errors.New("no file in the schema directory has that $id or name, and nothing is fetched")
}
