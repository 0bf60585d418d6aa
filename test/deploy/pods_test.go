//go:build deploy

package deploy_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const schemas = `{kind: ConfigMap, metadata: {name: schemas}, data: {order.json: '{"required": ["item"]}'}}`

func TestRenderedPods(t *testing.T) {
	t.Parallel()
	require.NoError(t, buildImage())
	all := append(render(t, trial, "--set", "relay.enabled=true"), parse(t, schemas)...)
	node := newNode(t, all)

	for _, backend := range all.of("StatefulSet") {
		node.start(backend)
	}
	node.start(all.find(t, "Job", "aep-migrate")).awaitSuccess(t)
	pods := map[string]pod{}
	for _, deployment := range all.of("Deployment") {
		pods[nameOf(deployment)] = node.start(deployment)
	}
	for _, pod := range pods {
		pod.awaitProbes(t)
	}
	ingest := pods["aep-ingest-api"]
	server, err := apitest.Connect(rig.Target{
		Ingest: []string{ingest.url(t, "http")}, Query: []string{pods["aep-query-api"].url(t, "http")},
		AdminToken: all.find(t, "Secret", "aep-secrets").Get("stringData.ADMIN_TOKEN").Str,
	})
	require.NoError(t, err)
	key := carryEvent(t, server)
	exportNothing(t, ingest.url(t, "otlp-grpc"), key)

	t.Run("mounted schemas apply", func(t *testing.T) {
		key.In(t).Post("/events", apitest.NewEvent("order").WithRaw("payload", `{"$schema": "order"}`)).Expect(http.StatusBadRequest)
	})

	t.Run("prune", func(t *testing.T) {
		node.start(all.find(t, "CronJob", "aep-prune")).awaitSuccess(t)
	})

	t.Run("helm test", func(t *testing.T) {
		node.start(all.find(t, "Pod", "aep-test")).awaitSuccess(t)
		keys := server.Admin(t).Read("/admin/keys")
		assert.NotEmpty(t, keys.Text(`keys.#(tenantId="helm-test").revokedAt`))
	})

	endpoint := all.find(t, "ServiceMonitor", "aep-metrics").Get("spec.endpoints.0")
	scraper := server.Client(t, node.secret(endpoint.Get("authorization.credentials")))
	exposed := map[string]string{}
	for job, pod := range pods {
		exposed[job] = string(scraper.At(pod.url(t, endpoint.Get("port").Str)).Read(endpoint.Get("path").Str).Body)
	}

	t.Run("Go leaves a tenth of the memory limit free", func(t *testing.T) {
		assert.Contains(t, exposed["aep-query-api"], "go_gc_gomemlimit_bytes 9.66367641e+08\n")
	})

	t.Run("alerts and dashboard read series that are exposed", func(t *testing.T) {
		for _, query := range queries(t, all) {
			checkSeries(t, query, exposed)
		}
	})

	t.Run("a stopping pod still serves, then exits cleanly", func(t *testing.T) {
		docker.run(t, "kill", "--signal", "TERM", ingest.id)
		send(t, key, apitest.NewEvent("late"))
		ingest.awaitSuccess(t)
	})
}

var (
	selector = regexp.MustCompile(`(\w+)\{([^}]*)\}`)
	matcher  = regexp.MustCompile(`(\w+)(?:=~|!~|=)"([^"]*)"`)
)

// checkSeries requires that every job which a query selects exposes its metric, with the labels that it matches on.
func checkSeries(t *testing.T, query string, exposed map[string]string) {
	selectors := selector.FindAllStringSubmatch(query, -1)
	require.NotEmpty(t, selectors, query)
	for _, s := range selectors {
		labels := map[string]string{}
		for _, m := range matcher.FindAllStringSubmatch(s[2], -1) {
			labels[m[1]] = m[2]
		}
		jobs := regexp.MustCompile("^" + strings.ReplaceAll(labels["job"], "$release", "aep") + "$")
		delete(labels, "job")
		delete(labels, "namespace")
		selected := 0
		for job, text := range exposed {
			if !jobs.MatchString(job) {
				continue
			}
			selected++
			if s[1] == "up" {
				continue
			}
			series := regexp.MustCompile(`(?m)^` + s[1] + `[{ ].*`).FindString(text)
			assert.NotEmpty(t, series, "%s does not expose %s", job, s[1])
			for label := range labels {
				assert.Contains(t, series, label+`="`)
			}
		}
		assert.Positive(t, selected, "%s selects no job", s[0])
	}
}

func queries(t *testing.T, all objects) []string {
	dashboard := gjson.Parse(all.find(t, "ConfigMap", "aep-dashboard").Get(`data.aep-pipeline\.json`).Str)
	panels := apitest.Texts(dashboard.Get("panels.#.targets.#.expr|@flatten"))
	alerts := apitest.Texts(all.find(t, "PrometheusRule", "aep-alerts").Get("spec.groups.0.rules.#.expr"))
	require.NotEmpty(t, panels)
	require.NotEmpty(t, alerts)
	return append(panels, alerts...)
}
