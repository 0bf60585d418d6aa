package export

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

// bucket keeps objects in an S3-compatible store, where an upload shows only once it is complete.
type bucket struct {
	client *minio.Core
	name   string
}

// openBucket takes a nil transport for the client's own.
func openBucket(c config.Export, transport http.RoundTripper) (*bucket, error) {
	if c.Bucket == "" {
		return nil, errors.New("the s3 sink needs a bucket: set EXPORT_S3_BUCKET or --bucket")
	}
	endpoint, err := url.Parse(cmp.Or(c.Endpoint, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("the endpoint (EXPORT_S3_ENDPOINT or --endpoint) must be a URL with no path, such as https://s3.example.com")
	}
	keys, err := findCredentials()
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{Creds: keys, Secure: endpoint.Scheme == "https", Region: c.Region, Transport: transport})
	return &bucket{client, c.Bucket}, err
}

// findCredentials takes a role only where the platform announces one, so that
// a missing key is an error at once and not a search of the network.
func findCredentials() (*credentials.Credentials, error) {
	keys := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	if found, err := keys.GetWithContext(nil); err == nil && found.AccessKeyID != "" {
		return keys, nil
	}
	for _, name := range []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"} {
		if os.Getenv(name) != "" {
			return credentials.NewIAM(""), nil
		}
	}
	return nil, errors.New("the s3 sink needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
}

func (b *bucket) location(name string) string { return "s3://" + b.name + "/" + name }

func (b *bucket) put(ctx context.Context, name string, write func(io.Writer) error) error {
	u := &upload{ctx: ctx, bucket: b, name: name}
	err := write(u)
	if err == nil {
		err = u.finish()
	}
	if err != nil {
		u.abort()
	}
	return err
}
