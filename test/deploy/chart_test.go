//go:build deploy

package deploy_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

var (
	everything = []string{"--values", "testdata/everything.yaml"}
	msk        = slices.Concat(everything, []string{"--set", "kafka.sasl.mechanism=aws-msk-iam,kafka.brokers={b-1.aep.c2.kafka.eu-west-1.amazonaws.com:9098}"})
	trial      = []string{"--values", "testdata/trial.yaml"}
	template   = tool("helm", "template", "aep", chart, "--namespace", "obs", "--kube-version", "1.34.0", "--set", "generateSecretsOffline=true")
)

// objects are Kubernetes objects as JSON.
type objects []gjson.Result

func render(t *testing.T, values []string, more ...string) objects {
	t.Helper()
	return parse(t, template.run(t, slices.Concat(values, more)...))
}

func parse(t *testing.T, manifests string) (all objects) {
	t.Helper()
	for decoder := yaml.NewDecoder(strings.NewReader(manifests)); ; {
		var object map[string]any
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		if object != nil {
			text, err := json.Marshal(object)
			require.NoError(t, err)
			all = append(all, gjson.ParseBytes(text))
		}
	}
}

func (all objects) of(kinds ...string) objects {
	return slices.DeleteFunc(slices.Clone(all), func(o gjson.Result) bool { return !slices.Contains(kinds, o.Get("kind").Str) })
}

func (all objects) find(t *testing.T, kind, name string) gjson.Result {
	t.Helper()
	for _, object := range all.of(kind) {
		if nameOf(object) == name {
			return object
		}
	}
	require.Failf(t, "missing object", "there is no %s %s", kind, name)
	return gjson.Result{}
}

func nameOf(object gjson.Result) string { return object.Get("metadata.name").Str }

// podOf is the pod that a workload makes.
func podOf(workload gjson.Result) gjson.Result {
	for _, path := range []string{"spec.template", "spec.jobTemplate.spec.template"} {
		if pod := workload.Get(path); pod.Exists() {
			return pod
		}
	}
	return workload
}

func TestPlainManifestsAreFreshAndHoldNoSecret(t *testing.T) {
	committed, err := os.ReadFile(root + "/deploy/k8s/manifests.yaml")
	require.NoError(t, err)
	assert.Equal(t, tool(root+"/deploy/k8s/generate").run(t), strings.TrimSpace(string(committed)), "run `make manifests`")
	assert.Empty(t, parse(t, string(committed)).of("Secret"))
}

func TestChartPassesLint(t *testing.T) {
	for _, values := range [][]string{everything, msk, trial} {
		tool("helm", "lint", chart, "--strict", "--kube-version", "1.34.0").run(t, values...)
	}
}

func TestMistakesInValuesAreNamed(t *testing.T) {
	for setting, cause := range map[string]string{
		"image.repository=":                "set image.repository",
		"kafka.brokers=null":               "set kafka.brokers",
		"kafka.brokers={no-port}":          "/kafka/brokers/0",
		"kafka.replicas=2":                 "/kafka/replicas",
		"consumer.replica=3":               "'replica' not allowed",
		"consumer.replicas=7":              "more than kafka.partitions",
		"trial.enabled=true":               "brings its own Kafka",
		"host=":                            "set host",
		"gateway.parentRefs=null":          "set gateway.parentRefs",
		"gateway.pathPrefix=obs":           "/gateway/pathPrefix",
		"networkPolicy.scrapers=null":      "shuts Prometheus out",
		"kafka.sasl.oauth.tokenUrl=":       "set kafka.sasl.oauth.tokenUrl",
		"kafka.sasl.oauth.scopes={a b}":    "/kafka/sasl/oauth/scopes/0",
		"kafka.sasl.mechanism=aws-msk-iam": "set env.AWS_REGION",
		"blocksS3.bucket=":                 "set blocksS3.bucket",
		"blocksS3.endpoint=s3.example.com": "/blocksS3/endpoint",
		"serviceAccountName=mine":          "not both",
		"relay.trustedProxies={10.0.0.1}":  "/relay/trustedProxies/0",
	} {
		_, err := template.try(slices.Concat(everything, []string{"--set", setting})...)
		assert.ErrorContains(t, err, cause, setting)
	}
}

func TestARenderAwayFromTheClusterNeverReplacesSecrets(t *testing.T) {
	offline := tool("helm", "template", "aep", chart, "--kube-version", "1.34.0")
	_, err := offline.try(everything...)
	require.ErrorContains(t, err, "Set existingSecret (to aep-secrets")
	mine := []string{"--set", "existingSecret=mine"}
	_, err = offline.try(slices.Concat(trial, mine)...)
	require.ErrorContains(t, err, "helm install", "a trial's Postgres keeps its first password")
	assert.Empty(t, parse(t, offline.run(t, slices.Concat(everything, mine)...)).of("Secret"))
}

func TestConsumersNeverOutnumberPartitions(t *testing.T) {
	all := render(t, everything, "--set", "consumer.autoscaling.maxReplicas=50")
	assert.EqualValues(t, 6, all.find(t, "ScaledObject", "aep-consumer").Get("spec.maxReplicaCount").Int())
	assert.False(t, all.find(t, "Deployment", "aep-consumer").Get("spec.replicas").Exists(), "an upgrade would undo the scaling")
}

func TestEachRoleGetsItsOwnSettings(t *testing.T) {
	all := render(t, everything)
	env := func(kind, name string) gjson.Result {
		return podOf(all.find(t, kind, name)).Get("spec.containers.0.env")
	}

	assert.Equal(t, "134217728", env("Deployment", "aep-ingest-api").Get(`#(name="MAX_INFLIGHT_BYTES").value`).Str)
	assert.Equal(t, []string{"debug"}, apitest.Texts(env("Deployment", "aep-consumer").Get(`#(name="LOG_LEVEL")#.value`)))
	assert.Equal(t, []string{"warn"}, apitest.Texts(env("CronJob", "aep-prune").Get(`#(name="LOG_LEVEL")#.value`)))
	assert.NotContains(t, env("Deployment", "aep-ingest-api").Raw, "ADMIN_TOKEN")
	assert.NotContains(t, env("Deployment", "aep-relay").Raw, "SECRETS_KEY")
	assert.NotContains(t, env("Job", "aep-migrate").Raw, "SECRETS_KEY")
}

// usersOfBlocks are the workloads that may need an event that has moved to the bucket.
var usersOfBlocks = []string{"aep-ingest-api", "aep-consumer", "aep-query-api", "aep-prune"}

// having returns the workloads whose container has a value at a path.
func (all objects) having(path, value string) (names []string) {
	for _, workload := range all.of("Deployment", "Job", "CronJob", "Pod") {
		if podOf(workload).Get("spec.containers.0."+path).Str == value {
			names = append(names, nameOf(workload))
		}
	}
	return names
}

func TestBucketAndReplicaGoOnlyToThoseThatUseThem(t *testing.T) {
	all := render(t, everything)
	for name, value := range map[string]string{
		"BLOCKS_S3_BUCKET": "events", "BLOCKS_S3_REGION": "eu-west-1", "BLOCKS_S3_ENDPOINT": "https://blocks.example.com:8333",
		"BLOCKS_S3_PREFIX": "blocks", "BLOCKS_S3_AFTER": "6h",
	} {
		assert.ElementsMatch(t, usersOfBlocks, all.having(`env.#(name="`+name+`").value`, value), name)
	}
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
		assert.ElementsMatch(t, usersOfBlocks, all.having(`env.#(name="`+name+`").valueFrom.secretKeyRef.name`, "bucket"), name)
	}
	assert.Equal(t, []string{"aep-query-api"}, all.having(`env.#(name="DATABASE_READ_URL").valueFrom.secretKeyRef.name`, "replica"))
	assert.NotRegexp(t, "BLOCKS_S3|DATABASE_READ_URL", template.run(t, trial...))
}

func TestPlainManifestsTakeABucket(t *testing.T) {
	dir := t.TempDir()
	tool("cp", "-R", root+"/deploy/k8s/.", dir).run(t)
	tool("sed", "-i.old", "s/^# components:/components:/", dir+"/kustomization.yaml").run(t)
	all := parse(t, tool("kubectl", "kustomize", dir).run(t))

	assert.ElementsMatch(t, usersOfBlocks, all.having("envFrom.0.secretRef.name", "aep-blocks"))
	const labels = "spec.podSelector.matchLabels"
	assert.JSONEq(t, all.find(t, "NetworkPolicy", "aep-pods").Get(labels).Raw, all.find(t, "NetworkPolicy", "aep-blocks").Get(labels).Raw)
	for _, workload := range all.of("Deployment", "CronJob") {
		assert.True(t, all.allows(workload, destination{address: "10.2.0.1", port: 443}), nameOf(workload))
	}
}

func TestMigrationHasNoDeadline(t *testing.T) {
	job := render(t, everything).find(t, "Job", "aep-migrate")
	assert.NotRegexp(t, "activeDeadlineSeconds|livenessProbe", job.Raw)
}

func TestRoutesSplitWritesFromReads(t *testing.T) {
	all := render(t, everything, "--set", "gateway.pathPrefix=")
	ingress := all.find(t, "Ingress", "aep-api").Get("spec.rules.0.http.paths")
	route := all.find(t, "HTTPRoute", "aep-api").Get("spec.rules")
	for path, service := range map[string]string{
		"/events": "aep-ingest-api", "/v1/events": "aep-ingest-api", "/v1/traces": "aep-ingest-api", "/v1/logs": "aep-ingest-api",
		"/api/v1/auth/validate": "aep-ingest-api", "/api/public": "aep-ingest-api", "/": "aep-query-api",
	} {
		assert.Equal(t, service, ingress.Get(`#(path="`+path+`").backend.service.name`).Str, path)
		assert.Equal(t, service, route.Get(`#(matches.0.path.value="`+path+`").backendRefs.0.name`).Str, path)
	}
	assert.NotContains(t, ingress.Raw+route.Raw, "/v1/metrics", "its GET must reach query-api")

	calls := all.find(t, "Ingress", "aep-grpc").Get("spec.rules.0.http.paths")
	for _, service := range otlpServices {
		assert.Equal(t, "aep-grpc", calls.Get(`#(path="`+service+`/Export").backend.service.name`).Str, service)
		assert.Contains(t, apitest.Texts(route.Get(`#(backendRefs.0.port=4317).matches.#.path.value`)), service)
	}
}

func TestRoutesLetTheLargestRequestThrough(t *testing.T) {
	all := render(t, everything)
	limits := 0
	for _, ingress := range all.of("Ingress") {
		for name, value := range ingress.Get("metadata.annotations").Map() {
			if strings.HasSuffix(name, "body-size") {
				mebibytes, err := strconv.Atoi(strings.TrimSuffix(value.Str, "m"))
				require.NoError(t, err)
				assert.Greater(t, mebibytes, 256, name)
				limits++
			}
		}
	}
	assert.Equal(t, 4, limits, "both kinds of NGINX take 1 MiB unless each Ingress says more")
	for _, rule := range all.find(t, "HTTPRoute", "aep-api").Get("spec.rules").Array() {
		assert.Equal(t, "0s", rule.Get("timeouts.request").Str, rule.Get("matches").Raw)
	}
}
