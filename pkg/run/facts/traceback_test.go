package facts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

func TestATracebackIsFoundWhereverItsSenderPutIt(t *testing.T) {
	exception := func(stack string) string {
		return `{"name":"exception","attributes":{"exception.stacktrace":"` + stack + `"}}`
	}
	for payload, want := range map[string]string{
		`{"span":{"events":[` + exception("first") + `,` + exception(`last\n`) + `]}}`: "last",
		`{"span":{"status":{"message":"Boom\n    at run (a.js:1)"}}}`:                  "Boom\n    at run (a.js:1)",
		`{"log":{"attributes":{"exception.stacktrace":"logged"}}}`:                     "logged",
		`{"error":{"message":"Boom","stack":"nested"}}`:                                "nested",
		`{"error":"Boom","traceback":"beside"}`:                                        "beside",
		`{"error":"Traceback (most recent call last):\n  File \"a.py\"\nBoom"}`:        "Traceback (most recent call last):\n  File \"a.py\"\nBoom",
		`{"error":"Boom\nin two lines","stack":["a"]}`:                                 "",
	} {
		assert.Equal(t, want, facts.Traceback([]byte(`{"payload":`+payload+`}`)), payload)
	}
}
