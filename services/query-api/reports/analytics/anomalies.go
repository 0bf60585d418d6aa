package analytics

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// DefaultThreshold is the usual bound for a modified z-score.
const DefaultThreshold = 3.5

const (
	// maxCompared bounds time and memory.
	maxCompared = 100_000
	minSample   = 3
	// These make each kind of deviation a standard deviation, if the values are normal.
	medianDeviationScale = 1.4826
	meanDeviationScale   = 1.2533
)

// metrics are what workflows are scored on. A workflow with no operation has no latency.
var metrics = []struct {
	name string
	of   func(*summaries.Measured) (value float64, has bool)
}{
	{"error_rate", func(m *summaries.Measured) (float64, bool) { return float64(m.Errors) / float64(m.Events), true }},
	{"policy_blocked_count", func(m *summaries.Measured) (float64, bool) { return float64(m.Blocks), true }},
	{"latency_max_ms", func(m *summaries.Measured) (float64, bool) { return float64(m.Slowest) / 1e3, m.Slowest >= 0 }},
}

// Anomalies says which workflows stand out from the rest.
type Anomalies struct {
	Threshold  float64             `json:"threshold"`
	TraceCount int                 `json:"trace_count"`
	Baselines  map[string]Baseline `json:"baselines"`
	Anomalies  []Anomaly           `json:"anomalies"`
	// Count has those past the limit too.
	Count int `json:"anomaly_count"`
	// Truncated says that only the workflows that started last were compared.
	Truncated bool `json:"truncated"`
}

// Baseline is what is usual for a metric. Unless it is Stable it scores nothing, and has no ValueThreshold.
type Baseline struct {
	Median         float64  `json:"median"`
	Scale          float64  `json:"scale"`
	ValueThreshold *float64 `json:"value_threshold"`
	SampleSize     int      `json:"sample_size"`
	Stable         bool     `json:"stable"`
}

// Anomaly is a workflow that stands out.
type Anomaly struct {
	TraceID  string              `json:"trace_id"`
	TenantID string              `json:"tenant_id"`
	MaxScore float64             `json:"max_score"`
	Severity string              `json:"severity"`
	Metrics  map[string]*float64 `json:"metrics"`
	// Flags are highest score first.
	Flags []Flag `json:"flags"`
}

// Flag is a metric on which a workflow stands out.
type Flag struct {
	Metric         string  `json:"metric"`
	Value          float64 `json:"value"`
	BaselineMedian float64 `json:"baseline_median"`
	ValueThreshold float64 `json:"value_threshold"`
	Score          float64 `json:"score"`
	Severity       string  `json:"severity"`
}

// ReadAnomalies makes the report, of the workflows that started in the window.
func ReadAnomalies(ctx context.Context, st Stores, q Query, threshold float64) (*Anomalies, error) {
	workflows, err := st.Summaries.Measured(ctx, summaries.Choice{Tenant: q.Tenant, Filter: q.Filter, Started: q.Window}, maxCompared+1)
	if err != nil {
		return nil, err
	}
	a := &Anomalies{Threshold: threshold, Baselines: map[string]Baseline{}, Truncated: len(workflows) > maxCompared}
	workflows = workflows[:min(len(workflows), maxCompared)]
	a.TraceCount = len(workflows)

	scores, values := make([]float64, len(workflows)), make([]float64, 0, len(workflows))
	for _, metric := range metrics {
		values = values[:0]
		for i := range workflows {
			if value, has := metric.of(&workflows[i]); has {
				values = append(values, value)
			}
		}
		baseline := newBaseline(values, threshold)
		a.Baselines[metric.name] = baseline
		for i := range workflows {
			scores[i] = max(scores[i], baseline.score(metric.of(&workflows[i])))
		}
	}
	var worst []int
	for i, score := range scores {
		if score >= threshold {
			worst = append(worst, i)
		}
	}
	slices.SortFunc(worst, func(a, b int) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(workflows[a].ID, workflows[b].ID), cmp.Compare(workflows[a].Tenant, workflows[b].Tenant))
	})
	a.Count = len(worst)
	for _, i := range worst[:min(len(worst), q.Limit)] {
		a.Anomalies = append(a.Anomalies, a.describe(&workflows[i], scores[i]))
	}
	return a, nil
}

// newBaseline overwrites values.
func newBaseline(values []float64, threshold float64) Baseline {
	b := Baseline{SampleSize: len(values)}
	if len(values) == 0 {
		return b
	}
	b.Median = median(values)
	var sum float64
	for i, value := range values {
		values[i] = math.Abs(value - b.Median)
		sum += values[i]
	}
	// Where most workflows have the same value, the median deviation is 0.
	b.Scale = cmp.Or(medianDeviationScale*median(values), meanDeviationScale*sum/float64(len(values)))
	b.Stable = len(values) >= minSample && b.Scale > 0
	if b.Stable {
		b.ValueThreshold = new(b.Median + threshold*b.Scale)
	}
	return b
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (b *Baseline) score(value float64, has bool) float64 {
	if !has || !b.Stable {
		return 0
	}
	return (value - b.Median) / b.Scale
}

func (a *Anomalies) describe(w *summaries.Measured, maxScore float64) Anomaly {
	anomaly := Anomaly{TraceID: w.ID, TenantID: w.Tenant, MaxScore: maxScore, Severity: severity(maxScore), Metrics: map[string]*float64{}}
	for _, metric := range metrics {
		value, has := metric.of(w)
		anomaly.Metrics[metric.name] = nil
		if has {
			anomaly.Metrics[metric.name] = &value
		}
		baseline := a.Baselines[metric.name]
		if score := baseline.score(value, has); score >= a.Threshold {
			anomaly.Flags = append(anomaly.Flags, Flag{metric.name, value, baseline.Median, *baseline.ValueThreshold, score, severity(score)})
		}
	}
	slices.SortStableFunc(anomaly.Flags, func(a, b Flag) int { return cmp.Compare(b.Score, a.Score) })
	return anomaly
}

func severity(score float64) string {
	switch {
	case score >= 8:
		return "critical"
	case score >= 5:
		return "high"
	case score >= DefaultThreshold:
		return "medium"
	}
	return "low"
}
