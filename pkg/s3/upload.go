package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	// One part is held in memory, and S3 and Google Cloud Storage take 10,000 for an object.
	partBytes, maxParts = 16 << 20, 10_000

	abortTimeout = 10 * time.Second
)

// upload writes one object of unknown size, in requests that each have a length and an MD5, so that
// the store checks them and the client can repeat them. The client's own PutObject does that for S3,
// but sends all of such an object to Google Cloud Storage as one stream, which can have neither.
type upload struct {
	ctx    context.Context
	bucket *Bucket
	name   string

	held []byte
	// id is empty until the object has outgrown one part.
	id    string
	parts []minio.CompletePart
}

// Write sends a part only once a byte follows it, so that the last part is never empty.
func (u *upload) Write(p []byte) (written int, err error) {
	for written < len(p) {
		if len(u.held) == partBytes {
			if err := u.sendPart(); err != nil {
				return written, err
			}
		}
		n := min(len(p)-written, partBytes-len(u.held))
		u.held = append(u.held, p[written:written+n]...)
		written += n
	}
	return written, nil
}

func (u *upload) sendPart() (err error) {
	if len(u.parts) == maxParts {
		return fmt.Errorf("an object holds at most %d GiB; export in parts with --since and --until", maxParts*partBytes>>30)
	}
	if u.id == "" {
		u.id, err = u.bucket.client.NewMultipartUpload(u.ctx, u.bucket.name, u.name, minio.PutObjectOptions{})
		if err != nil {
			return err
		}
	}
	part, err := u.bucket.client.PutObjectPart(u.ctx, u.bucket.name, u.name, u.id, len(u.parts)+1,
		bytes.NewReader(u.held), int64(len(u.held)), minio.PutObjectPartOptions{Md5Base64: u.checksum()})
	if err != nil {
		return err
	}
	u.parts = append(u.parts, minio.CompletePart{PartNumber: part.PartNumber, ETag: part.ETag})
	u.held = u.held[:0]
	return nil
}

// finish makes the object appear.
func (u *upload) finish() error {
	if u.id == "" {
		_, err := u.bucket.client.PutObject(u.ctx, u.bucket.name, u.name,
			bytes.NewReader(u.held), int64(len(u.held)), u.checksum(), "", minio.PutObjectOptions{})
		return err
	}
	if err := u.sendPart(); err != nil {
		return err
	}
	_, err := u.bucket.client.CompleteMultipartUpload(u.ctx, u.bucket.name, u.name, u.id, u.parts, minio.PutObjectOptions{})
	return err
}

// abort frees the parts that were sent, also after an interrupt. If it fails, they are left to the bucket's lifecycle rule.
func (u *upload) abort() {
	if u.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortTimeout)
	defer cancel()
	_ = u.bucket.client.AbortMultipartUpload(ctx, u.bucket.name, u.name, u.id)
}

func (u *upload) checksum() string {
	sum := md5.Sum(u.held)
	return base64.StdEncoding.EncodeToString(sum[:])
}
