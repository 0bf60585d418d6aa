// Package s3 owns the calls to an S3-compatible store, which keeps archives and older blocks.
package s3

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
)

// Bucket keeps objects, each of which shows only once it is complete.
type Bucket struct {
	client *minio.Core
	name   string
}

// ErrEndpoint is for the caller to complete with the name of its setting.
var ErrEndpoint = errors.New("must be a URL with no path, such as https://s3.example.com")

// Open does not connect. The endpoint is AWS's if it is "".
func Open(name, region, endpoint string) (*Bucket, error) { return open(name, region, endpoint, nil) }

// open takes a nil transport for the client's own.
func open(name, region, address string, transport http.RoundTripper) (*Bucket, error) {
	endpoint, err := url.Parse(cmp.Or(address, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, ErrEndpoint
	}
	keys, err := findCredentials()
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{Creds: keys, Secure: endpoint.Scheme == "https", Region: region, Transport: transport})
	return &Bucket{client, name}, err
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
	return nil, errors.New("S3 needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
}

// Location is an object's URL.
func (b *Bucket) Location(name string) string { return "s3://" + b.name + "/" + name }

// Put returns nil only once all that write wrote is durable under name. If write fails, it returns that error and nothing has the name.
func (b *Bucket) Put(ctx context.Context, name string, write func(io.Writer) error) error {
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

// Get returns an object.
func (b *Bucket) Get(ctx context.Context, name string) ([]byte, error) {
	body, _, _, err := b.client.GetObject(ctx, b.name, name, minio.GetObjectOptions{})
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// Delete removes an object, if there is one. S3 says nothing of a missing one, but Google Cloud Storage does.
func (b *Bucket) Delete(ctx context.Context, name string) error {
	err := b.client.RemoveObject(ctx, b.name, name, minio.RemoveObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil
	}
	return err
}
