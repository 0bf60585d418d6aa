package openapi

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// RestrictQueries makes each route take the query parameters that the OpenAPI document gives it, and no others.
func RestrictQueries(r *httpapi.Router, guards *guard.Guards) {
	document, err := openAPI()
	if err != nil {
		panic(err) // the files are part of the build
	}
	for _, route := range document.restricted {
		check := func(c *gin.Context) error {
			_, err := guards.Reader(c)
			return err
		}
		switch {
		case strings.HasPrefix(route.path, "/admin/"):
			check = func(c *gin.Context) error {
				_, err := guards.Admin(c)
				return err
			}
		case slices.Contains(route.schemes, "adminToken"):
			check = func(c *gin.Context) error {
				_, err := guards.Editor(c)
				if refusal, ok := errors.AsType[*httpapi.Error](err); ok && refusal.Status == http.StatusBadRequest {
					return nil // the tenant that is missing may be the parameter that is misspelt
				}
				return err
			}
		}
		r.RestrictQuery(route.method, route.path, httpapi.KnownQuery{Names: route.names, Guard: check})
	}
}

type restrictedRoute struct {
	method, path string
	// names are those of its query parameters, and schemes those of the credentials that it lists.
	names, schemes []string
}

type operation struct {
	Tags []string `json:"tags"`
	// Security is nil for a read, which has the document's own.
	Security   []map[string][]string `json:"security,omitzero"`
	Parameters []jsontext.Value      `json:"parameters,omitzero"`
	Responses  definitions           `json:"responses"`
	Rest       jsontext.Value        `json:",embed"`
}

// takesAnyQuery is true of pages and probes, to whose addresses other tools add
// what they like, and of ingest, where a refusal would lose events.
func (o operation) takesAnyQuery(method string) bool {
	hasTag := func(tag string) bool { return slices.Contains(o.Tags, tag) }
	return hasTag("Dashboard") || hasTag("Operations") || hasTag("OpenTelemetry") || hasTag("Langfuse") || hasTag("Events") && method == http.MethodPost
}

type parameter struct {
	Ref  string `json:"$ref"`
	Name string `json:"name"`
	In   string `json:"in"`
}

// completeOperations finds the query parameters of each operation, and writes into
// the document what all have in common, so that no topic's file need say it.
func (d *openAPIDocument) completeOperations() error {
	for route, raw := range d.Paths {
		var item definitions
		if err := json.Unmarshal(raw, &item); err != nil {
			return fmt.Errorf("%s: %w", route, err)
		}
		for method := range item {
			if err := d.completeOperation(route, item, method); err != nil {
				return fmt.Errorf("%s %s: %w", method, route, err)
			}
		}
		d.Paths[route], _ = json.Marshal(item, json.Deterministic(true)) // it was JSON just now
	}
	return nil
}

func (d *openAPIDocument) completeOperation(route string, item definitions, member string) (err error) {
	var shared []jsontext.Value
	if raw := item["parameters"]; raw != nil {
		if err := json.Unmarshal(raw, &shared); err != nil || member == "parameters" {
			return err
		}
	}
	var op operation
	method := strings.ToUpper(member)
	if err := json.Unmarshal(item[member], &op); err != nil || op.takesAnyQuery(method) {
		return err
	}
	op.Parameters, err = d.expandFilter(op.Parameters)
	if err != nil {
		return err
	}
	names, err := d.queryNames(slices.Concat(shared, op.Parameters))
	if err != nil {
		return err
	}
	if op.Security == nil {
		names = append(names, "token") // the document has it as a security scheme
		for _, name := range []string{"tenant", "consistency"} {
			if !slices.Contains(names, name) {
				names = append(names, name)
				op.Parameters = append(op.Parameters, reference("parameters/"+name))
			}
		}
	}
	if op.Responses["400"] == nil {
		op.Responses["400"] = reference("responses/BadRequest")
	}
	slices.Sort(names)
	var schemes []string
	for _, requirement := range op.Security {
		schemes = slices.AppendSeq(schemes, maps.Keys(requirement))
	}
	if op.Responses["403"] == nil && (op.Security == nil || slices.Contains(schemes, "signIn")) {
		op.Responses["403"] = reference("responses/NeedsRole")
	}
	d.restricted = append(d.restricted, restrictedRoute{method, route, names, schemes})
	item[member], err = json.Marshal(op, json.Deterministic(true))
	return err
}

func (d *openAPIDocument) queryNames(parameters []jsontext.Value) (names []string, err error) {
	for _, raw := range parameters {
		var p parameter
		err := json.Unmarshal(raw, &p)
		if err == nil && p.Ref != "" {
			err = json.Unmarshal(d.Components["parameters"][path.Base(p.Ref)], &p)
		}
		if err != nil {
			return nil, fmt.Errorf("parameter %s: %w", raw, err)
		}
		if p.In == "query" {
			names = append(names, p.Name)
		}
	}
	return names, nil
}

func reference(component string) jsontext.Value {
	return jsontext.Value(`{"$ref":"#/components/` + component + `"}`)
}
