package query

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
)

// need is what must be read for a measure. A group has a row only if it has something that is needed.
type need uint8

const (
	needCounts need = 1 << iota
	needUsage
	needDurations
	needFirstTokens
)

type measure struct {
	name  string
	needs need
	value func(figures) *float64
}

// figures are a group, and what is worked out once for several of its measures.
type figures struct {
	*Group
	usage                  func() usage.Total
	durations, firstTokens func() *rollup.Latency
}

func (s *Store) figuresOf(g *Group) figures {
	return figures{
		Group: g,
		usage: sync.OnceValue(func() usage.Total {
			return cmp.Or(s.prices.Report(g.Usage), &usage.Report{Total: usage.Total{USD: new(0.0)}}).Total
		}),
		durations:   sync.OnceValue(func() *rollup.Latency { return g.Latency(rollup.Durations) }),
		firstTokens: sync.OnceValue(func() *rollup.Latency { return g.Latency(rollup.FirstTokens) }),
	}
}

func whole(name string, needs need, of func(figures) int64) measure {
	return measure{name, needs, func(f figures) *float64 { return new(float64(of(f))) }}
}

func ratio(part float64, of int64) *float64 {
	if of == 0 {
		return nil
	}
	return new(part / float64(of))
}

func ofNumbers(name string, of func(*Numbers) float64) measure {
	return measure{name, needCounts, func(f figures) *float64 {
		if f.Numbers == nil {
			return nil
		}
		return new(of(f.Numbers))
	}}
}

func latencies(prefix string, needs need, latency func(figures) *rollup.Latency) (list []measure) {
	for i, name := range statistics {
		list = append(list, measure{prefix + name, needs, func(f figures) *float64 {
			l := latency(f)
			if l == nil {
				return nil
			}
			return new([...]float64{l.P50, l.P90, l.P95, l.P99, l.Min, l.Max, l.Mean}[i])
		}})
	}
	return list
}

var (
	statistics = []string{"p50", "p90", "p95", "p99", "min", "max", "mean"}

	count         = whole("count", needCounts, func(f figures) int64 { return f.Count })
	eventCount    = whole("event_count", needCounts, func(f figures) int64 { return f.Events })
	countMeasures = []measure{
		count,
		whole("failed_count", needCounts, func(f figures) int64 { return f.Failed }),
		{"failure_rate", needCounts, func(f figures) *float64 { return ratio(float64(f.Failed), f.Count) }},
		whole("error_count", needCounts, func(f figures) int64 { return f.Errors }),
	}
	usageMeasures = []measure{
		{"cost_usd", needUsage, func(f figures) *float64 { return f.usage().USD }},
		whole("total_tokens", needUsage, func(f figures) int64 { return f.usage().All }),
		whole("input_tokens", needUsage, func(f figures) int64 { return f.usage().Input }),
		whole("output_tokens", needUsage, func(f figures) int64 { return f.usage().Output }),
		whole("cache_read_tokens", needUsage, func(f figures) int64 { return f.usage().CacheRead }),
		whole("cache_write_tokens", needUsage, func(f figures) int64 { return f.usage().CacheWrite }),
		whole("reasoning_tokens", needUsage, func(f figures) int64 { return f.usage().Reasoning }),
		whole("calls", needUsage, func(f figures) int64 { return f.usage().Calls }),
		whole("unpriced_calls", needUsage, func(f figures) int64 { return f.usage().Unpriced }),
	}
	latencyMeasures = slices.Concat(
		latencies("duration_ms_", needDurations, func(f figures) *rollup.Latency { return f.durations() }),
		latencies("first_token_ms_", needFirstTokens, func(f figures) *rollup.Latency { return f.firstTokens() }),
	)
	scoreMeasures = []measure{
		count,
		ofNumbers("mean", func(n *Numbers) float64 { return n.Sum / float64(n.Count) }),
		ofNumbers("min", func(n *Numbers) float64 { return n.Min }),
		ofNumbers("max", func(n *Numbers) float64 { return n.Max }),
	}
)

// measureAliases are the names that other replies have for the same, and the nearest guesses.
var measureAliases = map[string]string{
	"runs": "count", "failed_runs": "failed_count", "errors": "error_count", "cost": "cost_usd", "tokens": "total_tokens",
	"value": "mean", "avg": "mean", "score_mean": "mean", "mean_score": "mean", "value_mean": "mean",
}

// latencyName matches such as p95_duration_ms, latency_p95 and ttft_ms_avg.
var latencyName = regexp.MustCompile(`^(?:([a-z0-9]+)_)?(?:(duration|latency)|ttft|(?:time_to_)?first_token)(?:_ms)?(?:_([a-z0-9]+?))?(?:_ms)?$`)

func (s *source) measure(name string) (measure, error) {
	own := cmp.Or(measureAliases[name], name)
	if match := latencyName.FindStringSubmatch(name); match != nil {
		statistic := strings.Replace(match[1]+match[3], "avg", "mean", 1)
		own = "first_token_ms_" + statistic
		if match[2] != "" {
			own = "duration_ms_" + statistic
		}
	}
	at := slices.IndexFunc(s.measures, func(m measure) bool { return m.name == own })
	if at >= 0 {
		return s.measures[at], nil
	}
	var known []string
	for _, m := range s.measures {
		known = append(known, m.name)
	}
	return measure{}, fmt.Errorf("measures has %.40q, which is no measure of %s; those are %s", name, s.name, strings.Join(known, ", "))
}
