//go:build upgrade

package upgrade

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// mayChange are the members in which today's answer may differ from the release's. Add one only with
// a line in CHANGELOG.md.
var mayChange = []string{
	// These judge a run, and a later build may judge it better.
	"status", "error_count", "failures",
	// These come from the build's own table of prices.
	"cost_usd", "unpriced_calls", "prices_date",
	// These are estimates, or counted on a best-effort basis.
	"p50", "p95", "p99", "min", "max", "received",
	// These describe the request, or lead to another.
	"generated_at", "scanned", "next_cursor", "href",
}

// answers are the release's replies, by path.
type answers map[string]gjson.Result

func record(t *testing.T, client apitest.Client, paths ...string) answers {
	t.Helper()
	recorded := answers{}
	for _, path := range paths {
		recorded[path] = settled(t, client, path)
	}
	return recorded
}

// assertSame asks today's build the same questions. Its answers may have more members.
func (recorded answers) assertSame(t *testing.T, client apitest.Client) {
	t.Helper()
	for path, want := range recorded {
		found := differences("", want, settled(t, client, path))
		assert.Empty(t, found[:min(len(found), 10)], "GET %s", path)
	}
}

// settled waits for a reply that is whole and up to date.
func settled(t *testing.T, client apitest.Client, path string) gjson.Result {
	t.Helper()
	reply := client.ReadUntil(path, func(r apitest.Reply) bool {
		return gjson.GetBytes(r.Body, "up_to_date").Type != gjson.False && !gjson.GetBytes(r.Body, "partial").Bool()
	})
	return gjson.ParseBytes(reply.Body)
}

// differences lists where got lacks or departs from something that want has.
func differences(at string, want, got gjson.Result) (found []string) {
	switch {
	case want.IsObject() && got.IsObject():
		members := got.Map()
		for name, member := range want.Map() {
			if !slices.Contains(mayChange, name) {
				found = append(found, differences(at+"."+name, member, members[name])...)
			}
		}
	case want.IsArray() && got.IsArray() && len(want.Array()) == len(got.Array()):
		items := got.Array()
		for i, item := range want.Array() {
			found = append(found, differences(fmt.Sprintf("%s[%d]", at, i), item, items[i])...)
		}
	case want.Raw != got.Raw:
		found = append(found, fmt.Sprintf("%s was %.300s and is %.300s", at, want.Raw, got.Raw))
	}
	return found
}
