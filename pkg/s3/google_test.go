package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/tls"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// googleStorage plays the uploads of Google Cloud Storage's XML API, for the bucket "events".
type googleStorage struct {
	mu      sync.Mutex
	objects map[string][]byte
	// parts are those of the one multipart upload, by their ETag.
	parts map[string][]byte
	// hiccups is how many more writes get a 503.
	hiccups int
}

func (g *googleStorage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	defer g.mu.Unlock()
	refuse := func(status int, code string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%[1]s</Message></Error>", code)
	}
	body, _ := io.ReadAll(r.Body) // a part of one fails its checksum
	sum, query := md5.Sum(body), r.URL.Query()
	switch {
	case r.Host != "events.storage.googleapis.com":
		refuse(http.StatusNotFound, "NoSuchBucket")
	case r.Method == http.MethodDelete:
		clear(g.parts)
		w.WriteHeader(http.StatusNoContent)
	case r.Header.Get("Content-Length") == "":
		refuse(http.StatusLengthRequired, "MissingContentLength")
	case strings.HasPrefix(r.Header.Get("X-Amz-Content-Sha256"), "STREAMING-"):
		refuse(http.StatusForbidden, "SignatureDoesNotMatch")
	case query.Has("uploads"):
		fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case r.Method == http.MethodPost:
		var list struct{ Part []struct{ ETag string } }
		if xml.Unmarshal(body, &list) != nil {
			refuse(http.StatusBadRequest, "MalformedXML")
			return
		}
		for _, part := range list.Part {
			g.objects[r.URL.Path] = append(g.objects[r.URL.Path], g.parts[part.ETag]...)
		}
		clear(g.parts)
		fmt.Fprint(w, "<CompleteMultipartUploadResult><Bucket>events</Bucket></CompleteMultipartUploadResult>")
	case r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]):
		refuse(http.StatusBadRequest, "BadDigest")
	case g.hiccups > 0:
		g.hiccups--
		refuse(http.StatusServiceUnavailable, "ServiceUnavailable")
	case query.Has("uploadId"):
		g.parts[fmt.Sprintf("%x", sum)] = body
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sum))
	default:
		g.objects[r.URL.Path] = body
	}
}

// openGoogleBucket gives the client Google's host name, by which it chooses how to upload, and a
// transport that connects to the mock whatever the name.
func openGoogleBucket(t *testing.T) (*Bucket, *googleStorage) {
	storage := &googleStorage{objects: map[string][]byte{}, parts: map[string][]byte{}}
	server := httptest.NewTLSServer(storage)
	t.Cleanup(server.Close)
	trusting := server.Client().Transport.(*http.Transport).TLSClientConfig
	transport := &http.Transport{DialTLSContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return (&tls.Dialer{Config: trusting}).DialContext(ctx, network, server.Listener.Addr().String())
	}}
	t.Setenv("AWS_ACCESS_KEY_ID", "GOOG1E")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	b, err := open("events", "auto", "https://storage.googleapis.com", transport)
	require.NoError(t, err)
	return b, storage
}

func writing(content []byte, end error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return errors.Join(err, end)
	}
}

func TestGoogleCloudStorageTakesObjectsOfAnySize(t *testing.T) {
	b, storage := openGoogleBucket(t)
	// The length of the pattern divides no part, so parts that changed places would show.
	content := bytes.Repeat([]byte("abc"), partBytes)
	for _, size := range []int{1, partBytes, partBytes + 1, 2 * partBytes} {
		name := fmt.Sprint("cold/", size)
		storage.hiccups = 1
		require.NoError(t, b.Put(t.Context(), name, writing(content[:size], nil)))
		assert.True(t, bytes.Equal(content[:size], storage.objects["/"+name]), "the object of %d bytes differs", size)
	}
}

func TestGoogleCloudStorageKeepsNothingOfAFailedExport(t *testing.T) {
	b, storage := openGoogleBucket(t)
	for _, size := range []int{1, partBytes + 1} {
		require.ErrorIs(t, b.Put(t.Context(), "cut", writing(make([]byte, size), io.ErrUnexpectedEOF)), io.ErrUnexpectedEOF)
		assert.Zero(t, len(storage.objects)+len(storage.parts))
	}
}
