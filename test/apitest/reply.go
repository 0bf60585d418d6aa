package apitest

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const maxBodyShown = 2000

// Reply is a whole response. Its getters take gjson paths, such as "sessions.#.session_id", and
// end the test if the body has nothing there.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	t       testing.TB
	request *http.Request
}

func (r Reply) String() string {
	return fmt.Sprintf("%s %.200s: %d %.*s", r.request.Method, r.request.URL, r.Status, maxBodyShown, r.Body)
}

// Expect ends the test unless the reply has this status.
func (r Reply) Expect(status int) Reply {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, "%s", r)
	return r
}

// Has reports whether the body has a value, null included, at path.
func (r Reply) Has(path string) bool { return gjson.GetBytes(r.Body, path).Exists() }

// Value returns what is at path.
func (r Reply) Value(path string) gjson.Result {
	r.t.Helper()
	value := gjson.GetBytes(r.Body, path)
	require.True(r.t, value.Exists(), "no %s in %s", path, r)
	return value
}

// Raw returns the JSON at path, byte for byte.
func (r Reply) Raw(path string) string {
	r.t.Helper()
	return r.Value(path).Raw
}

// Text returns the string at path, or "" for null.
func (r Reply) Text(path string) string {
	r.t.Helper()
	return r.Value(path).String()
}

// Int returns the number at path.
func (r Reply) Int(path string) int {
	r.t.Helper()
	return int(r.Value(path).Int())
}

// Texts returns the strings of the array at path, or nil if it is empty.
func (r Reply) Texts(path string) []string {
	r.t.Helper()
	return Texts(r.Value(path))
}

// Texts returns the strings of an array, or nil if it is empty.
func Texts(list gjson.Result) (texts []string) {
	for _, item := range list.Array() {
		texts = append(texts, item.String())
	}
	return texts
}
