package eventlog_test

import (
	"log/slog"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
)

func open(t *testing.T, env map[string]string, options ...kfake.Opt) (*eventlog.Log, []string) {
	cluster := newCluster(t, options...)
	return openOn(t, cluster, env), cluster.ListenAddrs()
}

func newCluster(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	cluster, err := kfake.NewCluster(options...)
	require.NoError(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func openOn(t *testing.T, cluster *kfake.Cluster, env map[string]string) *eventlog.Log {
	cfg, err := config.Load(func(name string) string { return env[name] }, false)
	require.NoError(t, err)
	cfg.Kafka.Brokers = cluster.ListenAddrs()
	log, err := eventlog.Open(cfg.Kafka, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(log.Close)
	return log
}

func admin(t *testing.T, brokers []string) *kadm.Client {
	client, err := kadm.NewOptClient(kgo.SeedBrokers(brokers...))
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestCreatesASafeTopic(t *testing.T) {
	log, brokers := open(t, nil, kfake.NumBrokers(3))
	require.NoError(t, log.Prepare(t.Context()))
	topics, err := admin(t, brokers).ListTopics(t.Context(), "aep.events")
	require.NoError(t, err)
	require.Len(t, topics["aep.events"].Partitions, 12)
	require.Equal(t, 3, topics["aep.events"].Partitions.NumReplicas())
}

func TestOneBrokerMustBeAskedFor(t *testing.T) {
	log, _ := open(t, nil, kfake.NumBrokers(1))
	err := log.Prepare(t.Context())
	require.ErrorIs(t, err, eventlog.ErrUnfit)
	require.ErrorContains(t, err, "KAFKA_SINGLE_NODE")

	log, _ = open(t, map[string]string{"KAFKA_SINGLE_NODE": "true"}, kfake.NumBrokers(1))
	require.NoError(t, log.Prepare(t.Context()))
}

func TestRefusesAWeakerTopic(t *testing.T) {
	safe := map[string]*string{"min.insync.replicas": new("2"), "max.message.bytes": new("2000000"), "retention.ms": new("-1")}
	for setting, value := range map[string]string{
		"replicas":                       "",
		"min.insync.replicas":            "1",
		"unclean.leader.election.enable": "true",
		"max.message.bytes":              "1048588",
		"cleanup.policy":                 "compact",
		"retention.ms":                   "3600000",
		"retention.bytes":                "1000000000",
	} {
		t.Run(setting, func(t *testing.T) {
			log, brokers := open(t, nil, kfake.NumBrokers(3))
			settings, replicas := maps.Clone(safe), int16(2)
			if value != "" {
				settings[setting], replicas = &value, 3
			}
			_, err := admin(t, brokers).CreateTopic(t.Context(), 2, replicas, settings, "aep.events")
			require.NoError(t, err)
			err = log.Prepare(t.Context())
			require.ErrorIs(t, err, eventlog.ErrUnfit)
			require.ErrorContains(t, err, setting)
		})
	}
}

func TestRefusesTopicsThatDropRecordsOnOneBrokerToo(t *testing.T) {
	for topic, setting := range map[string]string{"aep.events": "retention.bytes", "aep.events.dead": "retention.ms"} {
		log, brokers := open(t, map[string]string{"KAFKA_SINGLE_NODE": "true"}, kfake.NumBrokers(1))
		settings := map[string]*string{"max.message.bytes": new("2000000"), setting: new("999000000000")}
		_, err := admin(t, brokers).CreateTopic(t.Context(), 1, 1, settings, topic)
		require.NoError(t, err)

		err = log.Prepare(t.Context())
		require.ErrorIs(t, err, eventlog.ErrUnfit)
		require.ErrorContains(t, err, topic+" needs "+setting+"=-1")
	}
}

// describeAs makes the cluster answer DescribeConfigs as another service would.
func describeAs(cluster *kfake.Cluster, code int16, settings map[string]string) {
	cluster.ControlKey(kmsg.DescribeConfigs.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		asked := request.(*kmsg.DescribeConfigsRequest).Resources[0]
		resource := kmsg.DescribeConfigsResponseResource{ErrorCode: code, ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		for name, value := range settings {
			resource.Configs = append(resource.Configs, kmsg.DescribeConfigsResponseResourceConfig{Name: name, Value: &value})
		}
		response := request.ResponseKind().(*kmsg.DescribeConfigsResponse)
		response.Resources = append(response.Resources, resource)
		return response, nil, true
	})
}

func TestTakesAServiceThatHasNoInSyncSetting(t *testing.T) {
	cluster := newCluster(t, kfake.NumBrokers(3))
	describeAs(cluster, 0, map[string]string{"cleanup.policy": "delete", "max.message.bytes": "2097152", "retention.ms": "-1", "retention.bytes": "-1"})
	require.NoError(t, openOn(t, cluster, nil).Prepare(t.Context()))
}

func TestTakesAServiceThatHidesSettingsButStillCountsReplicas(t *testing.T) {
	refusing := newCluster(t, kfake.NumBrokers(3))
	describeAs(refusing, kerr.TopicAuthorizationFailed.Code, nil)
	require.NoError(t, openOn(t, refusing, nil).Prepare(t.Context()))

	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.DescribeConfigs.Int16(), -1)
	log, brokers := open(t, nil, kfake.NumBrokers(3), kfake.MaxVersions(versions))
	_, err := admin(t, brokers).CreateTopic(t.Context(), 1, 2, nil, "aep.events.dead")
	require.NoError(t, err)
	require.ErrorContains(t, log.Prepare(t.Context()), "aep.events.dead needs 3 replicas")
}

func TestCreatesATopicWhereReplicationSettingsAreForbidden(t *testing.T) {
	cluster := newCluster(t, kfake.NumBrokers(3), kfake.BrokerConfigs(map[string]string{"min.insync.replicas": "2"}))
	cluster.ControlKey(kmsg.CreateTopics.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		asked := request.(*kmsg.CreateTopicsRequest).Topics[0]
		response := request.ResponseKind().(*kmsg.CreateTopicsResponse)
		response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: asked.Topic, ErrorCode: kerr.PolicyViolation.Code}}
		return response, nil, slices.ContainsFunc(asked.Configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool { return c.Name == "min.insync.replicas" })
	})
	require.NoError(t, openOn(t, cluster, nil).Prepare(t.Context()))
}

func TestWatchReportsADeletedTopic(t *testing.T) {
	t.Parallel()
	log, brokers := open(t, nil, kfake.NumBrokers(3))
	require.NoError(t, log.Prepare(t.Context()))
	_, err := admin(t, brokers).DeleteTopic(t.Context(), "aep.events")
	require.NoError(t, err)
	require.ErrorContains(t, log.WatchTopic(t.Context()), "was deleted")
}
