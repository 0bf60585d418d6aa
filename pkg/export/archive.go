// Package export owns files of events and scores that outlive the store: their formats
// (format.go), their names (here), and where they go (directory.go, s3.go).
package export

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/s3"
)

// sink is a place for objects, whose names have slashes.
type sink interface {
	// Put returns nil only once all that write wrote is durable under name. If
	// write fails, it returns that error and nothing has the name.
	Put(ctx context.Context, name string, write func(io.Writer) error) error
	Location(name string) string
}

// Archive writes the objects of one run.
type Archive struct {
	encoding Encoding
	sink     sink
	prefix   string
	started  time.Time

	parts, scoreParts int
}

// Object is what was written for a tenant. With no events there is none, and Location is empty.
type Object struct {
	Tenant   string `json:"tenant_id"`
	Location string `json:"location,omitzero"`
	Events   int64  `json:"events"`
	Bytes    int64  `json:"bytes"`
}

// Open checks the settings. It writes nothing.
func Open(c config.Export) (a *Archive, err error) {
	if slices.Contains(strings.Split(c.Prefix, "/"), "..") {
		return nil, errors.New("the prefix (--prefix or EXPORT_PREFIX) must not have .. in it")
	}
	a = &Archive{encoding: Encoding{c.Format, c.Compression}, sink: directory(c.Dir), prefix: strings.Trim(c.Prefix, "/"), started: time.Now()}
	if c.Sink == "s3" {
		a.sink, err = openBucket(c)
	}
	return a, err
}

func openBucket(c config.Export) (*s3.Bucket, error) {
	if c.Bucket == "" {
		return nil, errors.New("the s3 sink needs a bucket: set EXPORT_S3_BUCKET or --bucket")
	}
	bucket, err := s3.Open(c.Bucket, c.Region, c.Endpoint)
	if errors.Is(err, s3.ErrEndpoint) {
		err = fmt.Errorf("the endpoint (EXPORT_S3_ENDPOINT or --endpoint) %w", err)
	}
	return bucket, err
}

// Save writes a tenant's one object of this run.
func (a *Archive) Save(ctx context.Context, tenant string, events Events) (Object, error) {
	return a.save(ctx, tenant, Stem(tenant, a.started), a.encoding, events)
}

// SavePart writes one of many objects. Their names sort in the order of the calls.
func (a *Archive) SavePart(ctx context.Context, tenant string, events Events) (Object, error) {
	a.parts++
	return a.save(ctx, tenant, fmt.Sprintf("%s-%07d", Stem(tenant, a.started), a.parts), a.encoding, events)
}

var errNoEvents = errors.New("no events")

func (a *Archive) save(ctx context.Context, tenant, stem string, encoding Encoding, events Events) (Object, error) {
	name := path.Join(a.prefix, safeName(tenant), stem+encoding.Extension())
	object := Object{Tenant: tenant, Location: a.sink.Location(name)}
	err := a.sink.Put(ctx, name, func(w io.Writer) (err error) {
		object.Events, err = encoding.Write(countingWriter{w, &object.Bytes}, events)
		if err == nil && object.Events == 0 {
			return errNoEvents
		}
		return err
	})
	switch {
	case errors.Is(err, errNoEvents):
		return Object{Tenant: tenant}, nil
	case err != nil:
		return Object{Tenant: tenant}, fmt.Errorf("export to %s: %w", a.sink.Location(path.Dir(name)), err)
	}
	return object, nil
}

// Stem is the name of a tenant's file, without its extension.
func Stem(tenant string, at time.Time) string { return stem("events", tenant, at) }

func stem(content, tenant string, at time.Time) string {
	return "aep-" + content + "-" + safeName(tenant) + "-" + strings.Replace(at.UTC().Format("20060102T150405.000Z"), ".", "", 1)
}

var (
	plainName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
	notPlain  = regexp.MustCompile(`[^a-z0-9]+`)
)

// safeName gives each tenant a name of its own, also where a file system ignores case.
func safeName(tenant string) string {
	if plainName.MatchString(tenant) {
		return tenant
	}
	hint, sum := notPlain.ReplaceAllString(strings.ToLower(tenant), "_"), sha256.Sum256([]byte(tenant))
	// Query engines skip what starts with _ or a dot.
	return fmt.Sprintf("t-%.40s.%x", hint, sum[:12])
}

type countingWriter struct {
	io.Writer
	total *int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	*w.total += int64(n)
	return n, err
}
