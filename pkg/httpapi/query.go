package httpapi

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
)

// QueryRules has the query parameters that a route takes, by name.
type QueryRules map[string]QueryRule

// QueryRule says how a parameter may be given besides once and with a value.
type QueryRule struct{ Repeated, Empty bool }

// RestrictQuery makes a route refuse any query that breaks the rules, both with
// and without /v1. The path may write its parameters as :name or as {name}.
// It must be called before the router serves.
func (r *Router) RestrictQuery(method, path string, rules QueryRules) {
	r.queryRules[routeName(method, path)] = rules
}

var pathParameter = regexp.MustCompile(`:\w+|\{\w+\}`)

func routeName(method, path string) string {
	return method + " " + pathParameter.ReplaceAllString(strings.TrimPrefix(path, "/v1"), "*")
}

// restricted puts a handler behind its route's rules, if it has any.
func (r *Router) restricted(method, path string, h Handler) Handler {
	name := routeName(method, path)
	return func(c *gin.Context) error {
		if rules, ok := r.queryRules[name]; ok && c.Request.URL.RawQuery != "" {
			if err := rules.check(c.Request.URL.RawQuery); err != nil {
				return err
			}
		}
		return h(c)
	}
}

// check refuses what a handler would overlook, and so answer for more than was asked.
func (rules QueryRules) check(rawQuery string) error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return BadRequest("The query string is not URL-encoded. Write % as %25 and ; as %3B.")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		rule, known := rules[name]
		switch values := query[name]; {
		case strings.HasPrefix(name, "_"): // the client's own, such as one that defeats a cache
		case !known:
			return rules.unknown(name)
		case len(values) > 1 && !rule.Repeated:
			return BadRequest(name + " is given more than once. It takes one value.")
		case slices.Contains(values, "") && !rule.Empty:
			return BadRequest(name + " is empty. Give it a value, or leave it out.")
		}
	}
	return nil
}

func (rules QueryRules) unknown(name string) error {
	known, takes := slices.Sorted(maps.Keys(rules)), "none"
	if len(known) > 0 {
		takes = strings.Join(known, ", ")
	}
	return BadRequest(fmt.Sprintf("Unknown parameter %.64q. This route takes %s.", name, takes)).With("known_parameters", known)
}

// Query returns the last value of a query parameter, or "".
func Query(c *gin.Context, name string) string {
	if values := c.QueryArray(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
