package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage/internal/table"
)

// history makes prices of pairs of a date and a price of input.
func history(pairs ...any) (h table.History) {
	for i := 0; i < len(pairs); i += 2 {
		h = append(h, table.Price{From: pairs[i].(string), Rates: table.Rates{Input: new(float64(pairs[i+1].(int))), Output: new(0.0)}})
	}
	return h
}

func TestANewListRewritesNoEarlierPrice(t *testing.T) {
	const past, today, future = "2027-01-01", "2027-02-01", "2027-03-01"
	for name, c := range map[string]struct{ old, listed, want table.History }{
		"a new model":        {nil, history("", 1, past, 2), history("", 1, past, 2)},
		"no change":          {history("", 1, past, 2), history("", 1, past, 2), history("", 1, past, 2)},
		"an undated change":  {history("", 1), history("", 2, future, 3), history("", 1, today, 2, future, 3)},
		"a dated change":     {history("", 1), history("", 9, past, 2), history("", 1, past, 2)},
		"a forgotten past":   {history("", 1, past, 2), history("", 2), history("", 1, past, 2)},
		"a cancelled change": {history("", 1, future, 2), history("", 1), history("", 1)},
		"twice in a day":     {history("", 1, today, 2), history("", 3), history("", 1, today, 3)},
	} {
		assert.Equal(t, c.want, extend(c.old, c.listed, today), name)
	}
}

func read(t *testing.T, path string) (table.Table, string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var prices table.Table
	require.NoError(t, json.Unmarshal(data, &prices))
	return prices, string(data)
}

func TestARetiredModelStays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "prices.json")
	require.NoError(t, os.WriteFile(path, []byte(`{"models":{"old":[{"input":1,"output":0}]}}`), 0o600))
	const listed = `{"license":"a\nb","models":[
		{"name":"New-1.5","prices":[{"input":2,"output":0}]},{"name":"new-1-5","prices":[{"input":3,"output":0}]}]}`
	require.NoError(t, run(strings.NewReader(listed), path, "2027-02-01"))
	require.Error(t, run(strings.NewReader(""), path, "2027-02-02"), "an export that failed changes nothing")
	got, _ := read(t, path)
	assert.Equal(t, table.Table{Date: "2027-02-01", Models: map[string]table.History{"old": history("", 1), "new-1-5": history("", 2)}}, got)
}

func TestTheBuiltInTableIsSoundAndCarriesItsLicence(t *testing.T) {
	builtIn, text := read(t, "../prices.json")
	assert.Contains(t, text, "Copyright (c) Pydantic Services Inc.")
	assert.True(t, table.IsDate(builtIn.Date))
	for name, prices := range builtIn.Models {
		require.NoError(t, prices.Check(name))
		assert.Equal(t, table.Key(name), name)
	}
}
