package api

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
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

const (
	// MaxLimit is the largest limit that is not refused.
	MaxLimit = 1000
	// MaxPageSize is the longest page of a list.
	MaxPageSize     = 500
	defaultPageSize = 50
	// MaxNameBytes bounds the name of a tenant, key or project.
	MaxNameBytes = 256
	// NameRule says what IsName checks, as the end of a sentence.
	NameRule = "must be at most 256 bytes of UTF-8, with no control characters"
)

// IsName reports whether text keeps to NameRule.
func IsName(text string) bool {
	return len(text) <= MaxNameBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Params reads the parameters of a request, and keeps the first problem with them.
type Params struct {
	Context *gin.Context
	Reader  guard.Reader
	// Tenant is the one in view, or record.AllTenants.
	Tenant string
	// Meter is for what a handler holds besides what the store has charged.
	Meter *memory.Meter
	Err   error
}

// Refuse sets Err to a 400, unless there is an error already.
func (p *Params) Refuse(format string, args ...any) {
	if p.Err == nil {
		p.Err = httpapi.BadRequest(fmt.Sprintf(format, args...))
	}
}

// Given reports whether the query has a parameter, even an empty one.
func (p *Params) Given(name string) bool { return len(p.Context.QueryArray(name)) > 0 }

// eventual reports whether the caller would rather not wait for its own writes.
func (p *Params) eventual() bool { return httpapi.Query(p.Context, "consistency") == "eventual" }

// PathID is the id that a route is about. URL libraries remove the segments .
// and .. from a path, so ?id= can stand in for it.
func (p *Params) PathID(name string) string {
	id := cmp.Or(httpapi.Query(p.Context, "id"), httpapi.Param(p.Context, name))
	if id == "" {
		p.Refuse("%s must not be empty.", name)
	}
	return p.CheckID(name, id)
}

// CheckID returns id, and refuses one that ingest would not take.
func (p *Params) CheckID(name, id string) string {
	if len(id) > aep.MaxIDBytes || !utf8.ValidString(id) || strings.ContainsRune(id, 0) {
		p.Refuse("%s must be at most %d bytes of UTF-8, with no NUL.", name, aep.MaxIDBytes)
	}
	return id
}

// Text is a parameter of at most so many characters, or "".
func (p *Params) Text(name string, maxCharacters int) string {
	text := httpapi.Query(p.Context, name)
	if utf8.RuneCountInString(text) > maxCharacters || !utf8.ValidString(text) {
		p.Refuse("%s must be at most %d characters of UTF-8.", name, maxCharacters)
	}
	return text
}

// OneOf is a parameter that has one of the allowed values, or "".
func OneOf[T ~string](p *Params, name string, allowed []T) T {
	value := T(httpapi.Query(p.Context, name))
	if value != "" && !slices.Contains(allowed, value) {
		p.Refuse("%s must be one of %s.", name, strings.ReplaceAll(strings.Trim(fmt.Sprint(allowed), "[]"), " ", ", "))
	}
	return value
}

// Format is one of those allowed, in any case. The first is the default.
func (p *Params) Format(allowed ...string) string {
	format := cmp.Or(strings.ToLower(httpapi.Query(p.Context, "format")), allowed[0])
	if !slices.Contains(allowed, format) {
		p.Refuse("format must be %s.", strings.Join(allowed, " or "))
	}
	return format
}

// Flag is a parameter that is true or false, and false if it is left out.
func (p *Params) Flag(name string) bool { return OneOf(p, name, []string{"true", "false"}) == "true" }

var leadingInteger = regexp.MustCompile(`^\s*\+?(\d+)`)

// GivenLimit reads a limit as the reference server does, where 10abc is 10. It
// is 0 if there is no number.
func (p *Params) GivenLimit() (n int) {
	if match := leadingInteger.FindStringSubmatch(httpapi.Query(p.Context, "limit")); match != nil {
		n, _ = strconv.Atoi(match[1]) // the largest int if it is out of range
	}
	return n
}

// Limit is the parameter limit, lowered to most, or unset if it is left out.
func (p *Params) Limit(unset, most int) int {
	if !p.Given("limit") {
		return unset
	}
	n := p.GivenLimit()
	if n < 1 || n > MaxLimit {
		p.Refuse("limit must be a whole number from 1 to %d.", MaxLimit)
	}
	return min(n, most)
}

// PageSize is the Limit of most lists.
func (p *Params) PageSize() int { return p.Limit(defaultPageSize, MaxPageSize) }

// AnyLimit is Limit with no upper bound.
func (p *Params) AnyLimit(unset int) int {
	if !p.Given("limit") {
		return unset
	}
	n := p.GivenLimit()
	if n < 1 {
		p.Refuse("limit must be a whole number from 1.")
	}
	return n
}

// Window is the parameters since and until. An end that is left out is open.
func (p *Params) Window() store.Window {
	return store.Window{Since: p.Instant("since", store.AllTime.Since), Until: p.Instant("until", store.AllTime.Until)}
}

// OrderedWindow is Window for a route that refuses one which ends before it begins.
func (p *Params) OrderedWindow() store.Window {
	w := p.Window()
	if w.Since.After(w.Until) {
		p.Refuse("since must not be later than until.")
	}
	return w
}

// boundLayouts are what since and until take besides an event's time. Without
// a zone they are UTC.
var boundLayouts = []string{
	time.DateOnly, "2006-01", "2006", "2006/01/02", "Jan 2, 2006", "January 2, 2006",
	"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", "2006-01-02T15:04Z07:00",
	time.RFC1123Z,
}

// spacedOffset finds the + of a zone that was not escaped, and so arrived as a space.
var spacedOffset = regexp.MustCompile(`(:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$`)

// Instant is a parameter that is a date or a time, or unset if it is empty.
func (p *Params) Instant(name string, unset time.Time) time.Time {
	return p.ParseInstant(name, httpapi.Query(p.Context, name), time.UTC, unset)
}

// ParseInstant is Instant for any text, and for a zone of the caller's in place of UTC.
func (p *Params) ParseInstant(name, text string, zone *time.Location, unset time.Time) time.Time {
	text = strings.TrimSpace(text)
	if text == "" {
		return unset
	}
	text = spacedOffset.ReplaceAllString(strings.Replace(text, " GMT", " +0000", 1), "$1+$2")
	t, err := aep.ParseTime(text)
	for i := 0; err != nil && i < len(boundLayouts); i++ {
		t, err = time.ParseInLocation(boundLayouts[i], text, zone)
	}
	if err != nil {
		p.Refuse("%s must be a date such as 2026-06-05, or a time such as 2026-06-05T12:00:00Z.", name)
	}
	return t.Truncate(time.Microsecond) // as stored times are
}

// ID is a parameter that keeps to the rule for ids.
func (p *Params) ID(name string) string { return p.CheckID(name, httpapi.Query(p.Context, name)) }
