package filter_test

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
)

func TestAScoreIsTestedAsItIsWritten(t *testing.T) {
	type value struct {
		number   float64
		category string
	}
	passes := func(s filter.Score, v value) bool {
		if v.category != "" {
			return (v.category == s.Category) != s.Negated
		}
		return (s.Least <= v.number && v.number <= s.Most) != s.Negated
	}
	values := []value{{0, ""}, {0.5, ""}, {1, ""}, {0, "bad"}, {0, "a=b"}}
	for text, want := range map[string][]value{
		"x":           values,
		"x<0.5":       values[:1],
		"  x <= .5  ": values[:2],
		"x>0.5":       values[2:3],
		"x>=5e-1":     values[1:3],
		"x=false":     values[:1],
		"x==True":     values[2:3],
		"x=bad":       values[3:4],
		"x=a=b":       values[4:],
		"x!=0":        values[1:],
		"x!=a=b":      values[:4],
	} {
		f, err := filter.Of(aep.Filter{Scores: aep.Texts{text}})
		require.NoError(t, err, text)
		assert.Equal(t, "x", f.Scores[0].Name, text)
		assert.Equal(t, want, slices.DeleteFunc(slices.Clone(values), func(v value) bool { return !passes(f.Scores[0], v) }), text)
	}
}

func TestAMistakeIsNamed(t *testing.T) {
	for query, want := range map[string]string{
		"score=%3C1":                 "score must be written like",
		"score=x%3D":                 "score must be written like",
		"score=x%3CNaN":              "score needs a number after <",
		"status=done":                "status must be one of",
		"user_id=%00":                "user_id must be at most 1024 bytes",
		"model=a&model=b":            "model must be given once",
		"blocked=no":                 "blocked must be true",
		"deployment_id=prod":         "deployment_id needs logic_id",
		strings.Repeat("tag=a&", 11): "tag may be given at most 10 times",
	} {
		_, err := read(query)
		assert.ErrorContains(t, err, want)
	}
}

func read(query string) (filter.Filter, error) {
	values, _ := url.ParseQuery(query)
	given, err := aep.ParseFilter(values)
	if err != nil {
		return filter.Filter{}, err
	}
	return filter.Of(given)
}

func TestEveryFieldNarrowsTheFilter(t *testing.T) {
	for field := range new(aep.Filter).Fields() {
		value := cmp.Or(map[string]string{"status": "failed", "deployment_id": "d&logic_id=l"}[field.Name], "true")
		f, err := read(field.Name + "=" + value)
		require.NoError(t, err)
		assert.False(t, f.IsZero(), field.Name)
	}
}

func FuzzFilter(f *testing.F) {
	f.Add("score=thumbs%3C0.5&tag=a&tag=b&status=failed&blocked=true")
	f.Fuzz(func(t *testing.T, query string) {
		first, err := read(query)
		if err != nil {
			return
		}
		values, _ := url.ParseQuery(query)
		given, _ := aep.ParseFilter(values)
		again, err := read(given.Query().Encode())
		require.NoError(t, err)
		require.Equal(t, first, again)
	})
}
