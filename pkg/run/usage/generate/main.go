// Command generate brings the built-in table of prices up to the list that export.py prints.
//
//	python export.py | go run . ../prices.json
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage/internal/table"
)

// list is what export.py prints. Of two models with one key, the first counts.
type list struct {
	Source  string `json:"source"`
	License string `json:"license"`
	Models  []struct {
		Name   string        `json:"name"`
		Prices table.History `json:"prices"`
	} `json:"models"`
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: python export.py | generate prices.json")
	}
	if err := run(os.Stdin, os.Args[1], time.Now().UTC().Format(time.DateOnly)); err != nil {
		log.Fatal(err)
	}
}

func run(exported io.Reader, path, today string) error {
	var fresh list
	if err := json.NewDecoder(exported).Decode(&fresh); err != nil {
		return fmt.Errorf("read the list: %w", err)
	}
	if fresh.License == "" {
		return errors.New("the list came without its licence, which the table must carry")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var old table.Table
	if err := json.Unmarshal(data, &old); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}

	// A model that has left the list stays, for the calls that were made to it.
	models := maps.Clone(old.Models)
	for _, model := range slices.Backward(fresh.Models) {
		if err := model.Prices.Check(model.Name); err != nil {
			return err
		}
		name := table.Key(model.Name)
		models[name] = extend(old.Models[name], model.Prices, today)
	}
	data, err = encode(fresh, table.Table{Date: today, Models: models})
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// extend keeps the prices that have held, and adds the list's later ones.
// A change for which the list gives no date holds from today.
func extend(old, listed table.History, today string) table.History {
	history := old.Before(today)
	current := len(listed.Until(today)) - 1
	for i, price := range listed {
		if len(history) > 0 && price.From <= history[len(history)-1].From {
			if i != current {
				continue
			}
			price.From = today
		}
		history = append(history, price)
	}
	return slices.CompactFunc(history, func(a, b table.Price) bool {
		a.From = b.From
		return reflect.DeepEqual(a, b)
	})
}

// encode gives each model a line, so that a diff shows which prices changed.
func encode(source list, t table.Table) ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "{\n\"source\": %q,\n\"license\": %q,\n\"date\": %q,\n\"models\": {", source.Source, source.License, t.Date)
	separator := ""
	for _, name := range slices.Sorted(maps.Keys(t.Models)) {
		prices, err := json.Marshal(t.Models[name])
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&out, "%s\n%q: %s", separator, name, prices)
		separator = ","
	}
	out.WriteString("\n}\n}\n")
	return out.Bytes(), nil
}
