package eventlog

import (
	"context"
	"net/http"
	"time"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

const tokenTimeout = 10 * time.Second

// saslMechanism is nil if the settings name none. The client calls it for each
// connection, and again before the broker ends a session, so credentials that expire are renewed.
func saslMechanism(cfg config.SASL) (sasl.Mechanism, error) {
	switch cfg.Mechanism {
	case config.SASLPlain:
		return plain.Auth{User: cfg.Username, Pass: cfg.Password}.AsMechanism(), nil
	case config.SASLScram256:
		return scram.Auth{User: cfg.Username, Pass: cfg.Password}.AsSha256Mechanism(), nil
	case config.SASLScram512:
		return scram.Auth{User: cfg.Username, Pass: cfg.Password}.AsSha512Mechanism(), nil
	case config.SASLOAuth:
		return oauthMechanism(cfg), nil
	case config.SASLMSKIAM:
		return mskMechanism()
	}
	return nil, nil
}

func oauthMechanism(cfg config.SASL) sasl.Mechanism {
	client := clientcredentials.Config{ClientID: cfg.Username, ClientSecret: cfg.Password, TokenURL: cfg.TokenURL, Scopes: cfg.Scopes}
	tokens := client.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: tokenTimeout}))
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if err != nil {
			return oauth.Auth{}, err
		}
		return oauth.Auth{Token: token.AccessToken, Extensions: cfg.Extensions}, nil
	})
}

func mskMechanism() (sasl.Mechanism, error) {
	defaults, err := awsconfig.LoadDefaultConfig(context.Background())
	if err != nil {
		return nil, err
	}
	return aws.ManagedStreamingIAM(func(ctx context.Context) (aws.Auth, error) {
		found, err := defaults.Credentials.Retrieve(ctx)
		return aws.Auth{AccessKey: found.AccessKeyID, SecretKey: found.SecretAccessKey, SessionToken: found.SessionToken}, err
	}), nil
}
