package server

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	dto "github.com/prometheus/client_model/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// declaredMetrics finds in the source the metrics that a scrape may lack: those
// with labels before their first use, and the relay's.
func declaredMetrics(t *testing.T) (families []*dto.MetricFamily) {
	declaration := regexp.MustCompile(`prometheus\.(Counter|Gauge|Histogram|Summary)Opts\{\s*Name: +"(\w+)"`)
	source := os.DirFS("../../..")
	for _, root := range []string{"cmd", "pkg", "services"} {
		require.NoError(t, fs.WalkDir(source, root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") {
				return err
			}
			text, err := fs.ReadFile(source, path)
			for _, match := range declaration.FindAllStringSubmatch(string(text), -1) {
				kind := dto.MetricType(dto.MetricType_value[strings.ToUpper(match[1])])
				families = append(families, &dto.MetricFamily{Name: &match[2], Type: &kind, Help: new("Not checked here.")})
			}
			return err
		}))
	}
	return families
}

func TestMetricNamesFollowPrometheusRules(t *testing.T) {
	p := newRig(t).start(all)
	var scraped []*dto.MetricFamily
	eventually(t, "the gauges that are read from the parts are there", func() bool {
		scraped, _ = p.process.metrics.Gather()
		return slices.ContainsFunc(scraped, func(f *dto.MetricFamily) bool { return f.GetName() == "aep_consumer_lag_events" })
	})
	declared := declaredMetrics(t)
	require.NotEmpty(t, declared)

	problems, err := promlint.NewWithMetricFamilies(append(scraped, declared...)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)
}
