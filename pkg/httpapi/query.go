package httpapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
)

// KnownQuery is what a route takes in its query.
type KnownQuery struct {
	// Names are sorted.
	Names []string
	// Guard runs before a query is refused, so that a caller without credentials gets its error instead.
	Guard Handler
}

// RestrictQuery makes a route refuse any other parameter, both with and without /v1.
// The path may write its parameters as :name or as {name}. It must be called before the router serves.
func (r *Router) RestrictQuery(method, path string, known KnownQuery) {
	r.knownQueries[routeName(method, path)] = known
}

var pathParameter = regexp.MustCompile(`:\w+|\{\w+\}`)

func routeName(method, path string) string {
	return method + " " + pathParameter.ReplaceAllString(strings.TrimPrefix(path, "/v1"), "*")
}

// restricted puts a handler behind the check of its route's query, if it has one.
func (r *Router) restricted(method, path string, h Handler) Handler {
	name := routeName(method, path)
	return func(c *gin.Context) error {
		if known, ok := r.knownQueries[name]; ok && c.Request.URL.RawQuery != "" {
			if err := known.check(c.Request.URL.RawQuery); err != nil {
				return cmp.Or(known.Guard(c), err)
			}
		}
		return h(c)
	}
}

// check refuses what a handler would overlook, and so answer for more than was asked.
func (known KnownQuery) check(rawQuery string) error {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return BadRequest("The query string is not URL-encoded. Write % as %25 and ; as %3B.")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		// A name with an underscore in front is the client's own, such as one that defeats a cache.
		if !strings.HasPrefix(name, "_") && !slices.Contains(known.Names, name) {
			takes := cmp.Or(strings.Join(known.Names, ", "), "none")
			return BadRequest(fmt.Sprintf("Unknown parameter %.64q. This route takes %s.", name, takes)).With("known_parameters", known.Names)
		}
	}
	return nil
}

// Query returns the last value of a query parameter, or "".
func Query(c *gin.Context, name string) string {
	if values := c.QueryArray(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
