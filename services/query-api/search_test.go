package queryapi_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

func TestSearchPagesGoOnWhileBlocksAreRewritten(t *testing.T) {
	r := newReads(t)
	var want, got []string
	for i := range 30 {
		e := event{ID: fmt.Sprint("needle", i), Session: fmt.Sprint("s", i%4), Payload: fmt.Sprintf(`{"text":"needle %s"}`, strings.Repeat("x", i*2000))}
		r.Add(e, event{}, event{Tenant: "zeta", Payload: e.Payload})
		want = slices.Insert(want, 0, e.ID)
	}
	for cursor := ""; ; r.Tidy() {
		found := gjson.Parse(r.get("/search?q=needle&limit=7" + cursor).body)
		for _, id := range found.Get("results.#.event.id").Array() {
			got = append(got, id.Str)
		}
		if found.Get("next_cursor").Str == "" {
			break
		}
		cursor = "&cursor=" + found.Get("next_cursor").Str
	}
	assert.Equal(t, want, got)

	firstRelease := api.List('q').Cursor(store.Place{Time: noon, Seq: 1})
	assert.Contains(t, decoded[object](t, r.get("/search?cursor="+firstRelease), http.StatusBadRequest)["message"], "Leave it out for the first page")
}

func TestAnEventIsFoundByItsIDWithOrWithoutItsSession(t *testing.T) {
	r := newReads(t)
	stored := r.Add(event{ID: "wanted"}, event{Session: "other"}, event{Tenant: "zeta", ID: "foreign"})
	for _, query := range []string{"", "?session_id=s"} {
		assert.Equal(t, stored[0], r.get("/stored-events/wanted"+query).body)
		assert.Equal(t, http.StatusNotFound, r.get("/stored-events/foreign"+query).status)
	}
	assert.Equal(t, http.StatusNotFound, r.get("/stored-events/wanted?session_id=other").status)
}
