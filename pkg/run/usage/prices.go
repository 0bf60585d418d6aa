package usage

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage/internal/table"
)

// builtInPrices is written by make prices. It holds its source's licence, so every binary does.
//
//go:embed prices.json
var builtInPrices []byte

// maxRemembered bounds the names whose prices are kept at hand, as senders choose the names.
const maxRemembered = 4096

// Prices says what models cost. It is safe for concurrent use.
type Prices struct {
	date string
	// Version differs between two tables that may price a call differently.
	Version string
	// own, keyed by spelling, outranks builtIn, keyed by table.Key.
	own, builtIn map[string]table.History

	mu         sync.Mutex
	remembered map[string]table.History
}

// BuiltInPrices returns the table that comes with the server.
var BuiltInPrices = sync.OnceValue(func() *Prices {
	var builtIn table.Table
	if err := json.Unmarshal(builtInPrices, &builtIn); err != nil {
		panic(err)
	}
	return &Prices{date: builtIn.Date, Version: versionOf(builtInPrices), builtIn: builtIn.Models}
})

func versionOf(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file))[:16] }

// history returns a model's prices: the user's own, and the built-in ones for the time before those begin.
func (p *Prices) history(model string) table.History {
	p.mu.Lock()
	defer p.mu.Unlock()
	if history, ok := p.remembered[model]; ok {
		return history
	}
	names := namesOf(model)
	var history table.History
	if !isSelfHosted(model) {
		history = firstListed(p.builtIn, names, table.Key)
	}
	if own := firstListed(p.own, names, spelling); own != nil {
		history = append(history.Before(own[0].From), own...)
	}
	if p.remembered == nil || len(p.remembered) == maxRemembered {
		p.remembered = map[string]table.History{}
	}
	p.remembered[model] = history
	return history
}

func firstListed(models map[string]table.History, names []string, key func(string) string) table.History {
	for _, name := range names {
		if history, ok := models[key(name)]; ok {
			return history
		}
	}
	return nil
}

// price returns the price on the line's day, or today's if that is not known.
func (p *Prices) price(l Line) (table.Price, bool) {
	day := cmp.Or(l.Day, dayOf(time.Now()))
	begun := p.history(l.Model).Until(time.Unix(int64(day)*secondsPerDay, 0).UTC().Format(time.DateOnly))
	if len(begun) == 0 {
		return table.Price{}, false
	}
	return begun[len(begun)-1], true
}

// cost returns what a line costs. A cost that came with its calls is taken as it is.
func (p *Prices) cost(l Line) (usd float64, priced bool) {
	if l.HasCost {
		return float64(l.NanoUSD) / 1e9, true
	}
	price, ok := p.price(l)
	if !ok {
		return 0, false
	}
	rates := price.Tier(l.Band).Rates
	perMillion := func(tokens int64, rate *float64) float64 { return float64(tokens) * *rate / 1e6 }
	return float64(l.Calls)*price.PerCall +
		perMillion(l.Input-l.CacheRead-l.CacheWrite, rates.Input) +
		perMillion(l.CacheRead, cmp.Or(rates.CacheRead, rates.Input)) +
		perMillion(l.CacheWrite-l.CacheWrite1h, cmp.Or(rates.CacheWrite, rates.Input)) +
		perMillion(l.CacheWrite1h, cmp.Or(rates.CacheWrite1h, rates.CacheWrite, rates.Input)) +
		perMillion(l.Output, rates.Output), true
}

// Coarsen moves a line to the first day and the lowest band that have its price, so that a tally of many days stays short.
func (p *Prices) Coarsen(l Line) Line {
	if l.HasCost {
		return l
	}
	price, _ := p.price(l)
	// Day 0 means "not known", so day 1 stands for the beginning, where a missing date also falls.
	from, _ := time.Parse(time.DateOnly, price.From)
	l.Day, l.Band = max(dayOf(from), 1), price.Tier(l.Band).Above
	return l
}
