package eventfile_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func FuzzRead(f *testing.F) {
	f.Add(a + "\n" + b[:40] + "\nstray\n" + c)
	f.Add(indent(`{"session_id":"s","events":[`+a+`,1,"x",[]]}`, " "))
	f.Add("\ufeff[[[[[" + a + "]]")
	f.Fuzz(func(t *testing.T, text string) {
		events, problems := read(strings.NewReader(text))
		for _, event := range events {
			_, err := aep.Parse([]byte(event))
			require.NoError(t, err)
		}
		slowEvents, slowProblems := read(iotest.OneByteReader(strings.NewReader(text)))
		require.Equal(t, events, slowEvents)
		require.Equal(t, problems, slowProblems)
	})
}

func FuzzEveryFormKeepsAnEvent(f *testing.F) {
	f.Add(`{"events":[{"a":"}]\\"},[]],"specversion":"\"\n{"}`)
	f.Fuzz(func(t *testing.T, payload string) {
		parsed, err := aep.Parse([]byte(withPayload("x", payload)))
		if err != nil || !json.Valid([]byte(payload)) {
			return
		}
		x := string(parsed.JSON)
		for _, text := range []string{
			x + "\n" + a, x + a, "[" + x + "," + a + "]", indent(x, "") + "\n" + a, indent(`{"events":[`+x+","+a+"]}", "\t"),
		} {
			events, problems := read(strings.NewReader(text))
			require.Empty(t, problems, text)
			require.Equal(t, []string{x, a}, events, text)
		}
	})
}
