package runs

import (
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/search"
)

// matchJSON is what a result says of its hit. Both are null if the search has no text.
type matchJSON struct {
	Match *string      `json:"match"`
	At    *aep.MatchAt `json:"match_at"`
}

func newMatchJSON(matcher *search.Matcher, event []byte) matchJSON {
	hit, found := matcher.Find(event)
	if !found {
		return matchJSON{}
	}
	start := utf8.RuneCountInString(hit.Before)
	return matchJSON{new(hit.Before + hit.Text + hit.After), &aep.MatchAt{Field: hit.Field, Start: start, End: start + utf8.RuneCountInString(hit.Text)}}
}
