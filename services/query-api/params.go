package queryapi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

const (
	maxLimit     = 1000
	maxNameBytes = 256
	nameRule     = "must be at most 256 bytes of UTF-8, with no control characters"
)

// isName reports whether text keeps to nameRule.
func isName(text string) bool {
	return len(text) <= maxNameBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// params reads the parameters of a request, and keeps the first problem with them.
type params struct {
	c *gin.Context
	// tenant is the one in view, or record.AllTenants.
	tenant string
	// meter is for what a handler holds besides what the store has charged.
	meter *memory.Meter
	err   error
}

func (p *params) refuse(format string, args ...any) {
	if p.err == nil {
		p.err = httpapi.BadRequest(fmt.Sprintf(format, args...))
	}
}

func (p *params) given(name string) bool { return len(p.c.QueryArray(name)) > 0 }

// eventual reports whether the caller would rather not wait for its own writes.
func (p *params) eventual() bool { return httpapi.Query(p.c, "consistency") == "eventual" }

// pathID is the id that a route is about. URL libraries remove the segments .
// and .. from a path, so ?id= can stand in for it.
func (p *params) pathID(name string) string {
	id := cmp.Or(httpapi.Query(p.c, "id"), httpapi.Param(p.c, name))
	if id == "" {
		p.refuse("%s must not be empty.", name)
	}
	return p.checkID(name, id)
}

func (p *params) checkID(name, id string) string {
	if len(id) > aep.MaxIDBytes || !utf8.ValidString(id) || strings.ContainsRune(id, 0) {
		p.refuse("%s must be at most %d bytes of UTF-8, with no NUL.", name, aep.MaxIDBytes)
	}
	return id
}

func (p *params) text(name string, maxCharacters int) string {
	text := httpapi.Query(p.c, name)
	if utf8.RuneCountInString(text) > maxCharacters || !utf8.ValidString(text) {
		p.refuse("%s must be at most %d characters of UTF-8.", name, maxCharacters)
	}
	return text
}

func oneOf[T ~string](p *params, name string, allowed []T) T {
	value := T(httpapi.Query(p.c, name))
	if value != "" && !slices.Contains(allowed, value) {
		p.refuse("%s must be one of %s.", name, strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", "))
	}
	return value
}

// format is one of those allowed, in any case. The first is the default.
func (p *params) format(allowed ...string) string {
	format := cmp.Or(strings.ToLower(httpapi.Query(p.c, "format")), allowed[0])
	if !slices.Contains(allowed, format) {
		p.refuse("format must be %s.", strings.Join(allowed, " or "))
	}
	return format
}

func (p *params) flag(name string) bool { return oneOf(p, name, []string{"true", "false"}) == "true" }

var leadingInteger = regexp.MustCompile(`^\s*\+?(\d+)`)

// givenLimit reads a limit as the reference server does, where 10abc is 10. It
// is 0 if there is no number.
func (p *params) givenLimit() (n int) {
	if match := leadingInteger.FindStringSubmatch(httpapi.Query(p.c, "limit")); match != nil {
		n, _ = strconv.Atoi(match[1]) // the largest int if it is out of range
	}
	return n
}

func (p *params) limit(unset, most int) int {
	if !p.given("limit") {
		return unset
	}
	n := p.givenLimit()
	if n < 1 || n > maxLimit {
		p.refuse("limit must be a whole number from 1 to %d.", maxLimit)
	}
	return min(n, most)
}

// anyLimit is limit with no upper bound.
func (p *params) anyLimit(unset int) int {
	if !p.given("limit") {
		return unset
	}
	n := p.givenLimit()
	if n < 1 {
		p.refuse("limit must be a whole number from 1.")
	}
	return n
}

func (p *params) window() store.Window {
	return store.Window{Since: p.instant("since", store.AllTime.Since), Until: p.instant("until", store.AllTime.Until)}
}

// boundLayouts are what since and until take besides an event's time. Without
// a zone they are UTC.
var boundLayouts = []string{
	time.DateOnly, "2006-01", "2006", "2006/01/02", "Jan 2, 2006", "January 2, 2006",
	"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", "2006-01-02T15:04Z07:00",
	"Mon, 02 Jan 2006 15:04:05 GMT", time.RFC1123Z,
}

// spacedOffset finds the + of a zone that was not escaped, and so arrived as a space.
var spacedOffset = regexp.MustCompile(`(:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$`)

func (p *params) instant(name string, unset time.Time) time.Time {
	text := strings.TrimSpace(httpapi.Query(p.c, name))
	if text == "" {
		return unset
	}
	text = spacedOffset.ReplaceAllString(text, "$1+$2")
	t, err := aep.ParseTime(text)
	for i := 0; err != nil && i < len(boundLayouts); i++ {
		t, err = time.Parse(boundLayouts[i], text)
	}
	if err != nil {
		p.refuse("%s must be a date such as 2026-06-05, or a time such as 2026-06-05T12:00:00Z.", name)
	}
	return t.Truncate(time.Microsecond) // as stored times are
}

// limitParam is limit for a route that has no other parameter.
func limitParam(c *gin.Context, unset, most int) (int, error) {
	p := params{c: c}
	n := p.limit(unset, most)
	return n, p.err
}
