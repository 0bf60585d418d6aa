package rig

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/testcontainers/testcontainers-go"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

func (b *Backends) startKafkaOAuth(ctx context.Context) error {
	a, err := freeAddresses(3)
	if err != nil {
		return err
	}
	only, secret := broker{a[0], a[1], a[2]}, newSecret()
	b.Kafka.Address, b.tokens = only.host, httptest.NewServer(issueTokens(secret))
	b.set("KAFKA_BROKERS="+only.host, "KAFKA_SINGLE_NODE=true",
		"KAFKA_CA_FILE="+b.certificate.file, "KAFKA_CERT_FILE="+b.certificate.file, "KAFKA_KEY_FILE="+b.certificate.file,
		"KAFKA_SASL_MECHANISM=oauthbearer", "KAFKA_SASL_USERNAME=aep", "KAFKA_SASL_PASSWORD="+secret,
		"KAFKA_OAUTH_TOKEN_URL="+b.tokens.URL, "KAFKA_OAUTH_SCOPES=kafka", "KAFKA_OAUTH_EXTENSIONS=logicalCluster=one")
	if err := b.runBroker(ctx, []broker{only}, 0, onHostNetwork(), withSmallJVM(),
		withFile("/tmp/server.pem", b.certificate.withKey),
		testcontainers.WithEnv(map[string]string{
			"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP":     "HOST:SASL_SSL,BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT",
			"KAFKA_SSL_KEYSTORE_TYPE":                  "PEM",
			"KAFKA_SSL_KEYSTORE_LOCATION":              "/tmp/server.pem",
			"KAFKA_SSL_TRUSTSTORE_TYPE":                "PEM",
			"KAFKA_SSL_TRUSTSTORE_LOCATION":            "/tmp/server.pem",
			"KAFKA_LISTENER_NAME_HOST_SSL_CLIENT_AUTH": "required",
			"KAFKA_SASL_ENABLED_MECHANISMS":            "OAUTHBEARER",
			"KAFKA_AUTHORIZER_CLASS_NAME":              "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
			"KAFKA_SUPER_USERS":                        "User:ANONYMOUS",
			// Without a handler of its own, Kafka takes tokens that are not signed.
			"KAFKA_LISTENER_NAME_HOST_OAUTHBEARER_SASL_JAAS_CONFIG": `org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required ` +
				`unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";`,
		})); err != nil {
		return err
	}
	return grantACLs(ctx, only.peer)
}

// issueTokens is the token endpoint of a provider with one client.
func issueTokens(secret string) http.HandlerFunc {
	encode := base64.RawURLEncoding.EncodeToString
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		client, password, _ := r.BasicAuth()
		if password != secret || r.FormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = io.WriteString(w, `{"error":"invalid_client"}`)
			return
		}
		now := time.Now().Unix()
		claims := fmt.Appendf(nil, `{"sub":%q,"scope":%q,"iat":%d,"exp":%d}`, client, r.FormValue("scope"), now, now+3600)
		_, _ = fmt.Fprintf(w, `{"access_token":"%s.%s.","token_type":"bearer","expires_in":3600}`, encode([]byte(`{"alg":"none"}`)), encode(claims))
	}
}

func grantACLs(ctx context.Context, address string) error {
	admin, err := kadm.NewOptClient(kgo.SeedBrokers(address))
	if err != nil {
		return err
	}
	defer admin.Close()
	for _, acls := range []*kadm.ACLBuilder{
		kadm.NewACLs().Topics("aep.events", "aep.events.dead").Operations(kadm.OpRead, kadm.OpWrite, kadm.OpDescribeConfigs, kadm.OpCreate),
		kadm.NewACLs().Topics("aep.events.dead").Operations(kadm.OpDelete),
		kadm.NewACLs().Groups("aep-consumer").Operations(kadm.OpRead),
	} {
		results, err := admin.CreateACLs(ctx, acls.Allow("User:aep").ResourcePatternType(kadm.ACLPatternLiteral))
		for _, result := range results {
			err = errors.Join(err, result.Err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
