package aep

import (
	"errors"
	"fmt"
	"iter"
	"net/url"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
)

// Filter chooses runs, for every list, report, search and export. All that it gives must hold, and the zero value chooses every run.
//
// Its tags are the one definition of the names and their meanings: those of the API's parameters, the command line's flags and MCP's arguments.
type Filter struct {
	Status         Status `json:"status,omitempty"          jsonschema:"running, stalled, waiting, completed or failed"`
	Name           string `json:"name,omitempty"            jsonschema:"the name of the run"`
	UserID         string `json:"user_id,omitempty"         jsonschema:"the user that it ran for"`
	ConversationID string `json:"conversation_id,omitempty" jsonschema:"the conversation that it is part of"`
	Environment    string `json:"environment,omitempty"     jsonschema:"where it ran, such as production"`
	Release        string `json:"release,omitempty"         jsonschema:"the release that ran"`
	Tags           Texts  `json:"tag,omitempty"             jsonschema:"a tag that it has"`
	Agent          string `json:"agent,omitempty"           jsonschema:"an agent that did something in it"`
	Model          string `json:"model,omitempty"           jsonschema:"a model that it called"`
	Tool           string `json:"tool,omitempty"            jsonschema:"a tool that it called"`
	Failure        string `json:"failure,omitempty"         jsonschema:"the id of a group of failures that it had"`
	Scores         Texts  `json:"score,omitempty"           jsonschema:"a score of it or of its conversation, as thumbs<0.5, verdict=bad or a name alone"`
	Source         string `json:"source,omitempty"          jsonschema:"the source of its earliest event, such as agent://planner"`
	Operation      string `json:"operation,omitempty"       jsonschema:"the op_type of one of its operations"`
	Blocked        bool   `json:"blocked,omitzero"          jsonschema:"a policy blocked something in it"`
	Policy         string `json:"policy,omitempty"          jsonschema:"a policy that did so"`
	ActionBlocked  string `json:"action_blocked,omitempty"  jsonschema:"an action that was blocked"`
	BlockedSource  string `json:"blocked_source,omitempty"  jsonschema:"the source of such a block"`
	LogicID        string `json:"logic_id,omitempty"        jsonschema:"a workload that it ran"`
	DeploymentID   string `json:"deployment_id,omitempty"   jsonschema:"the deployment of that workload"`
}

// Texts is a field that may be given several times. In JSON it is a list, or one text.
type Texts []string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*t = make(Texts, 1)
		return json.Unmarshal(data, &(*t)[0])
	}
	var items []*string
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	*t = nil
	for _, item := range items {
		if item == nil {
			return errors.New("a list of texts must have no null")
		}
		*t = append(*t, *item)
	}
	return nil
}

// FilterField is one field of a Filter.
type FilterField struct {
	Name, Meaning string
	// Value is a *string, a *[]string or a *bool.
	Value any
}

// Fields yields the fields, to read or to set.
func (f *Filter) Fields() iter.Seq[FilterField] {
	return func(yield func(FilterField) bool) {
		for field, value := range reflect.ValueOf(f).Elem().Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			pointer := value.Addr().Interface()
			switch named := pointer.(type) {
			case *Status:
				pointer = (*string)(named)
			case *Texts:
				pointer = (*[]string)(named)
			}
			if !yield(FilterField{name, field.Tag.Get("jsonschema"), pointer}) {
				return
			}
		}
	}
}

// Query gives the filter as parameters.
func (f Filter) Query() url.Values { return f.AddTo(url.Values{}) }

// AddTo sets the filter's parameters among others, and returns those.
func (f Filter) AddTo(query url.Values) url.Values {
	for field := range f.Fields() {
		switch value := field.Value.(type) {
		case *string:
			if *value != "" {
				query.Set(field.Name, *value)
			}
		case *[]string:
			if len(*value) > 0 {
				query[field.Name] = *value
			}
		case *bool:
			if *value {
				query.Set(field.Name, "true")
			}
		}
	}
	return query
}

// ParseFilter is the reverse of Query. It passes over empty values and other parameters.
func ParseFilter(query url.Values) (f Filter, err error) {
	for field := range f.Fields() {
		for _, text := range query[field.Name] {
			if text == "" {
				continue
			}
			switch value := field.Value.(type) {
			case *string:
				if *value != "" && *value != text {
					return f, fmt.Errorf("%s must be given once", field.Name)
				}
				*value = text
			case *[]string:
				*value = append(*value, text)
			case *bool:
				if text != "true" {
					return f, fmt.Errorf("%s must be true, or left out", field.Name)
				}
				*value = true
			}
		}
	}
	return f, nil
}
