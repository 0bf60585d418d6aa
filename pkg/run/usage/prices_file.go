package usage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage/internal/table"
)

// LoadPrices lays a file of YAML or JSON over the built-in table, or returns that alone if path is "".
func LoadPrices(path string) (*Prices, error) {
	if path == "" {
		return BuiltInPrices(), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("PRICES_FILE: %w", err)
	}
	prices, err := parsePrices(data)
	if err != nil {
		return nil, fmt.Errorf("PRICES_FILE %s: %w", path, err)
	}
	return prices, nil
}

func parsePrices(data []byte) (*Prices, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	var file struct {
		table.Table `yaml:",inline"`
		BuiltIn     *bool `yaml:"built_in"`
	}
	if err := yaml.UnmarshalWithOptions(data, &file, yaml.Strict()); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false))
	}
	if file.Date != "" && !table.IsDate(file.Date) {
		return nil, fmt.Errorf("date must say when the prices were checked, such as 2026-06-05, and is %q", file.Date)
	}
	if len(file.Models) == 0 {
		return nil, errors.New("models must have at least one model")
	}
	prices := &Prices{date: file.Date, Version: BuiltInPrices().Version + "+" + versionOf(data), own: map[string]table.History{}}
	if file.BuiltIn == nil || *file.BuiltIn {
		prices.date, prices.builtIn = cmp.Or(file.Date, BuiltInPrices().date), BuiltInPrices().builtIn
	}
	if prices.date == "" {
		return nil, errors.New("date must say when the prices were checked, such as 2026-06-05, as built_in is false")
	}
	for _, name := range slices.Sorted(maps.Keys(file.Models)) {
		if err := file.Models[name].Check(name); err != nil {
			return nil, err
		}
		if _, taken := prices.own[spelling(name)]; taken {
			return nil, fmt.Errorf("model %q is listed twice, in different spellings", name)
		}
		prices.own[spelling(name)] = file.Models[name]
	}
	return prices, nil
}

var separators = strings.NewReplacer(".", "-", "@", "-")

// spelling is a model's name in a user's file, where case and separators do not matter.
func spelling(model string) string {
	return separators.Replace(strings.ToLower(strings.TrimSpace(model)))
}
