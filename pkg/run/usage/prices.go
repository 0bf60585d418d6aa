package usage

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxPrice is past any real one, so it catches a price in the wrong unit or currency.
const maxPrice = 100_000

//go:embed prices.yaml
var builtInPrices []byte

// Prices is a dated table of what models cost.
type Prices struct {
	date   string
	models map[string]price
}

// price is in US dollars for a million tokens. Cached tokens cost as input unless they have a price.
type price struct {
	Input      *float64 `yaml:"input"`
	Output     *float64 `yaml:"output"`
	CacheRead  *float64 `yaml:"cache_read"`
	CacheWrite *float64 `yaml:"cache_write"`
}

// BuiltInPrices returns the table that comes with the server.
var BuiltInPrices = sync.OnceValue(func() *Prices {
	prices, err := parsePrices(builtInPrices)
	if err != nil {
		panic(err)
	}
	return prices
})

// LoadPrices reads a table in YAML or JSON, or returns the built-in one if path is "".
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
		Date   string           `yaml:"date"`
		Models map[string]price `yaml:"models"`
	}
	if err := yaml.UnmarshalWithOptions(data, &file, yaml.Strict()); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false))
	}
	if _, err := time.Parse(time.DateOnly, file.Date); err != nil {
		return nil, fmt.Errorf("date must say when the prices were checked, such as 2026-06-05, and is %q", file.Date)
	}
	if len(file.Models) == 0 {
		return nil, errors.New("models must have at least one model")
	}
	prices := &Prices{date: file.Date, models: map[string]price{}}
	for _, name := range slices.Sorted(maps.Keys(file.Models)) {
		p := file.Models[name]
		p.CacheRead, p.CacheWrite = cmp.Or(p.CacheRead, p.Input), cmp.Or(p.CacheWrite, p.Input)
		for _, usd := range []*float64{p.Input, p.Output, p.CacheRead, p.CacheWrite} {
			if valid := usd != nil && *usd >= 0 && *usd <= maxPrice; !valid {
				return nil, fmt.Errorf("model %q needs input and output, and each price must be from 0 to %d dollars for a million tokens, written like 2.5", name, maxPrice)
			}
		}
		if _, taken := prices.models[spelling(name)]; taken {
			return nil, fmt.Errorf("model %q is listed twice, in different spellings", name)
		}
		prices.models[spelling(name)] = p
	}
	return prices, nil
}

// spelling makes claude-opus-4.5 and Claude-Opus-4-5 the same.
func spelling(model string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(model)), ".", "-")
}

// Gateways and clouds put a provider before a model's name, and vendors a release after it.
var (
	provider = regexp.MustCompile(`^(.*/)?((\w+-)?anthropic-)?`)
	release  = regexp.MustCompile(`([-@]\d{4}-?\d\d-?\d\d|-latest)?(-v\d+(:\d+)?)?$`)
)

// find never goes by a prefix: gpt-5-pro is not priced as gpt-5.
func (p *Prices) find(model string) (price, bool) {
	full := spelling(model)
	if found, ok := p.models[full]; ok {
		return found, true
	}
	bare := provider.ReplaceAllString(full, "")
	for _, name := range []string{release.ReplaceAllString(full, ""), bare, release.ReplaceAllString(bare, "")} {
		if found, ok := p.models[name]; ok {
			return found, true
		}
	}
	return price{}, false
}
