//go:build deploy

package deploy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// kafkaClients are the workloads that sign in to Kafka, with their kinds.
var kafkaClients = map[string]string{"aep-ingest-api": "Deployment", "aep-consumer": "Deployment", "aep-query-api": "Deployment", "aep-migrate": "Job"}

func settingOf(pod gjson.Result, name string) gjson.Result {
	return pod.Get(`spec.containers.0.env.#(name="` + name + `")`)
}

func TestKafkaClientsGetTheirCertificateAndOAuthSettings(t *testing.T) {
	all := render(t, everything)
	for name, kind := range kafkaClients {
		pod := podOf(all.find(t, kind, name))
		for setting, value := range map[string]string{
			"KAFKA_CERT_FILE": "/etc/aep/kafka-client/tls.crt", "KAFKA_KEY_FILE": "/etc/aep/kafka-client/tls.key",
			"KAFKA_SASL_MECHANISM": "oauthbearer", "KAFKA_OAUTH_TOKEN_URL": "https://login.example.com:9443/token",
			"KAFKA_OAUTH_SCOPES": "kafka,events", "KAFKA_OAUTH_EXTENSIONS": "logicalCluster=lkc-1,identityPoolId=pool-1",
		} {
			assert.Equal(t, value, settingOf(pod, setting).Get("value").Str, "%s of %s", setting, name)
		}
		assert.True(t, settingOf(pod, "KAFKA_SASL_PASSWORD").Get("valueFrom.secretKeyRef").Exists(), name)
		assert.Equal(t, `[["tls.crt","tls.key"]]`, pod.Get(`spec.volumes.#(secret.secretName="kafka-client")#.secret.items.#.path`).Raw, name)
		assert.Equal(t, []string{"/etc/aep/kafka-client"}, apitest.Texts(pod.Get(`spec.containers.0.volumeMounts.#(name="kafka-client")#.mountPath`)), name)
	}
	assert.NotContains(t, all.find(t, "Deployment", "aep-relay").Raw+all.find(t, "CronJob", "aep-prune").Raw, "kafka-client")

	keda := all.find(t, "TriggerAuthentication", "aep-consumer").Get("spec")
	assert.Equal(t, []string{"ca", "cert", "key", "password", "username"}, apitest.Texts(keda.Get("secretTargetRef.#.parameter")))
	assert.Equal(t, []string{"oauthTokenEndpointUri", "scopes", "oauthExtensions"}, apitest.Texts(keda.Get("env.#.parameter")))
}

func TestMSKClientsHaveAnAccountWithTheRoleAndNoPassword(t *testing.T) {
	all := render(t, msk)
	for name, kind := range kafkaClients {
		workload := all.find(t, kind, name)
		pod := podOf(workload)
		assert.Equal(t, "aws-msk-iam", settingOf(pod, "KAFKA_SASL_MECHANISM").Get("value").Str, name)
		for _, unwanted := range []string{"KAFKA_SASL_USERNAME", "KAFKA_SASL_PASSWORD", "KAFKA_OAUTH_TOKEN_URL"} {
			assert.False(t, settingOf(pod, unwanted).Exists(), "%s of %s", unwanted, name)
		}
		account := all.find(t, "ServiceAccount", pod.Get("spec.serviceAccountName").Str)
		assert.True(t, strings.HasSuffix(account.Get(`metadata.annotations.eks\.amazonaws\.com/role-arn`).Str, "role/aep"), name)
		require.True(t, inPlaceFor(account, workload), "%s would start before its account exists", name)
	}
	trigger := all.find(t, "ScaledObject", "aep-consumer").Get("spec.triggers.0.metadata")
	assert.Equal(t, `["enable","oauthbearer","aws_msk_iam","eu-west-1"]`, trigger.Get("[tls,sasl,saslTokenProvider,awsRegion]").Raw)
	assert.Equal(t, "aws", all.find(t, "TriggerAuthentication", "aep-consumer").Get("spec.podIdentity.provider").Str)
}
