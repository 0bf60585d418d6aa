package eventlog_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestSASL(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		env := map[string]string{"KAFKA_SASL_MECHANISM": mechanism, "KAFKA_SASL_USERNAME": "aep", "KAFKA_SASL_PASSWORD": "secret"}
		log, _ := open(t, env, kfake.NumBrokers(3), kfake.EnableSASL(), kfake.Superuser(mechanism, "aep", "secret"))
		require.NoError(t, log.Prepare(t.Context()), mechanism)
	}
}

// Only Amazon's brokers check the signature, so this looks at what they would be sent.
func TestSignsInToMSKWithAWSCredentials(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_SESSION_TOKEN": "session", "AWS_REGION": "eu-west-1",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	cluster, sent := newCluster(t, kfake.NumBrokers(3)), make(chan string, 100)
	cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		switch r := request.(type) {
		case *kmsg.SASLHandshakeRequest:
			return r.ResponseKind(), nil, r.Mechanism == "AWS_MSK_IAM"
		case *kmsg.SASLAuthenticateRequest:
			sent <- string(r.SASLAuthBytes)
			response := r.ResponseKind().(*kmsg.SASLAuthenticateResponse)
			response.SASLAuthBytes = []byte(`{"version":"2020_10_22","request-id":"1"}`)
			return response, nil, true
		}
		return nil, nil, false
	})

	log := openOn(t, cluster, map[string]string{"KAFKA_SASL_MECHANISM": "aws-msk-iam", "KAFKA_TLS": "false"})
	require.NoError(t, log.Prepare(t.Context()))
	signed := <-sent
	require.Regexp(t, `"x-amz-credential":"AKIDEXAMPLE/\d{8}/eu-west-1/kafka-cluster/aws4_request"`, signed)
	require.Contains(t, signed, `"x-amz-security-token":"session"`)
}
