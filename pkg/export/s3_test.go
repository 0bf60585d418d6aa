//go:build s3

package export_test

import (
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/s3/s3test"
)

func serveS3(t *testing.T) (c config.Export, bucket string) {
	address, bucket := s3test.Serve(t)
	return config.Export{Sink: "s3", Bucket: s3test.Bucket, Region: s3test.Region, Endpoint: address, Prefix: "cold", Format: "jsonl", Compression: "none"}, bucket
}

// moreThanAPart is 20 MiB of events.
func moreThanAPart() []string {
	return append(slices.Repeat([]string{`{"id":"` + strings.Repeat("x", 1<<20) + `"}`}, 20), awkward)
}

func TestS3TakesObjectsOfOneAndOfSeveralParts(t *testing.T) {
	c, bucket := serveS3(t)
	for _, events := range [][]string{{plain}, moreThanAPart()} {
		object, err := open(t, c).Save(t.Context(), "Acme / 日本", eventsOf(nil, events...))
		require.NoError(t, err)
		location, err := url.Parse(object.Location)
		require.NoError(t, err)
		assert.Regexp(t, `^s3://events/cold/t-acme_\.\w+/aep-events-`, object.Location)
		content, err := os.ReadFile(filepath.Join(bucket, location.Path))
		require.NoError(t, err)
		assert.Zero(t, strings.Compare(strings.Join(events, "\n")+"\n", string(content)), "the object differs")
	}
}

func TestS3KeepsNothingOfAFailedExport(t *testing.T) {
	c, bucket := serveS3(t)
	// This is the error of a broken download, and the one that an uploader may take for the end.
	_, err := open(t, c).Save(t.Context(), "acme", eventsOf(io.ErrUnexpectedEOF, moreThanAPart()...))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	_, err = open(t, c).Save(t.Context(), "acme", eventsOf(nil))
	require.NoError(t, err)

	missing := c
	missing.Bucket = "missing"
	_, err = open(t, missing).Save(t.Context(), "acme", eventsOf(nil, moreThanAPart()...))
	require.ErrorContains(t, err, "s3://missing/cold/acme")

	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	_, err = open(t, c).Save(t.Context(), "acme", eventsOf(nil, plain))
	require.ErrorContains(t, err, "signature")

	left, err := filepath.Glob(filepath.Join(bucket, "*", "*", "*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}
