package queryapi

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
)

// fieldRules says what each field of an admin request must be.
type fieldRules map[string]string

func (r fieldRules) broken(field string) error {
	rule, known := r[field]
	if !known {
		field, rule = fmt.Sprintf("%.64q", field), "is not one of the fields "+strings.Join(slices.Sorted(maps.Keys(r)), ", ")
	}
	return httpapi.NewError(http.StatusBadRequest, field+" "+rule)
}

// read decodes a request's body. It refuses unknown and repeated fields: where
// events get deleted, a misspelt field must not pass for one left out.
func (r fieldRules) read(c *gin.Context, into any, example string) error {
	data, err := readAdminBody(c)
	if err != nil {
		return err
	}
	if err = json.Unmarshal(data, into, json.RejectUnknownMembers(true)); err == nil && jsontext.Value(data).Kind() == '{' {
		return nil // null would pass for {}, which removes a project's redaction rules
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		for field := range semantic.JSONPointer.Tokens() {
			return r.broken(field)
		}
	}
	problem := "The body must be a JSON object such as " + example
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		problem += fmt.Sprintf("; at byte offset %d: %v", syntax.ByteOffset, syntax.Err)
	}
	return httpapi.NewError(http.StatusBadRequest, problem)
}

// adminBodies bounds the bodies that are on their way in.
var adminBodies = httpapi.NewBudget(16 << 20)

// readAdminBody returns a request's body, without a byte order mark.
func readAdminBody(c *gin.Context) ([]byte, error) {
	held := adminBodies.Open()
	defer held.Release()
	data, err := held.ReadBody(c, maxAdminBodyBytes)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}
