package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/gamepak/gamepak/internal/dist/manifest"
)

// S3 is a store in a bucket of Amazon S3 or of a server that speaks its protocol.
type S3 struct {
	// SolePublisher skips the test of whether the server honours conditional writes.
	SolePublisher bool

	client         *minio.Client
	bucket, prefix string
}

// NewS3 opens "BUCKET" or "BUCKET/PREFIX", sending nothing yet. With no endpoint
// it takes the one in the AWS environment variables, or else Amazon's.
//
// Credentials come from those variables or from the shared AWS files. It never
// asks a cloud's metadata service.
func NewS3(location, endpoint string) (*S3, error) {
	bucket, prefix, _ := strings.Cut(location, "/")
	if bucket == "" {
		return nil, errors.New("no bucket is named; write s3://BUCKET or s3://BUCKET/PREFIX")
	}
	endpoint = cmp.Or(endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.Trim(u.Path, "/") != "" {
		return nil, errors.New("the S3 endpoint must be http://HOST or https://HOST, with no bucket or path")
	}
	creds := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	if v, err := creds.GetWithContext(nil); err != nil || v.AccessKeyID == "" || v.SecretAccessKey == "" {
		return nil, errors.New("no S3 credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	}
	client, err := minio.New(u.Host, &minio.Options{
		Creds:  creds,
		Secure: u.Scheme == "https",
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	})
	return &S3{client: client, bucket: bucket, prefix: strings.Trim(prefix, "/")}, err
}

func (s *S3) key(name string) string { return path.Join(s.prefix, name) }

// explain names the file, and turns S3's codes into this package's errors.
func (s *S3) explain(name string, err error) error {
	if err == nil {
		return nil
	}
	switch response := minio.ToErrorResponse(err); {
	case response.Code == minio.NoSuchKey:
		err = fs.ErrNotExist
	case response.StatusCode == http.StatusPreconditionFailed, response.Code == "ConditionalRequestConflict":
		err = ErrConflict
	}
	return fmt.Errorf("s3://%s/%s: %w", s.bucket, s.key(name), err)
}

// Read implements [Store].
func (s *S3) Read(ctx context.Context, name string, limit int64) ([]byte, string, error) {
	body, info, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, s.key(name), minio.GetObjectOptions{})
	if err != nil {
		return nil, "", s.explain(name, err)
	}
	defer body.Close()
	data, err := readAtMost(body, limit)
	return data, info.ETag, s.explain(name, err)
}

// Local implements [Store].
func (s *S3) Local(ctx context.Context, name, spare string) (string, error) {
	return spare, s.explain(name, s.client.FGetObject(ctx, s.bucket, s.key(name), spare, minio.GetObjectOptions{}))
}

// Size implements [Store].
func (s *S3) Size(ctx context.Context, name string) (int64, error) {
	info, err := s.client.StatObject(ctx, s.bucket, s.key(name), minio.StatObjectOptions{})
	return info.Size, s.explain(name, err)
}

// Check implements [Store]. It goes by the size: the server checked the upload's MD5.
func (s *S3) Check(ctx context.Context, object manifest.Ref) error {
	size, err := s.Size(ctx, object.Path())
	if err == nil && size != object.Size {
		return s.explain(object.Path(), manifest.ErrMismatch)
	}
	return err
}

// List implements [Store].
func (s *S3) List(ctx context.Context, dir string) ([]Item, error) {
	var items []Item
	prefix := s.key(dir) + "/"
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, s.explain(dir, object.Err)
		}
		if !strings.HasSuffix(object.Key, "/") {
			items = append(items, Item{strings.TrimPrefix(object.Key, prefix), object.Size, object.LastModified})
		}
	}
	return items, ctx.Err()
}

// putOptions protect an upload by MD5. The alternative, a signature for each
// chunk, makes some servers label the object "aws-chunked" for good.
func putOptions(contentType, caching string) minio.PutObjectOptions {
	return minio.PutObjectOptions{ContentType: contentType, CacheControl: caching, SendContentMd5: true, DisableContentSha256: true}
}

// Put implements [Store].
func (s *S3) Put(ctx context.Context, name, local string) error {
	_, err := s.client.FPutObject(ctx, s.bucket, s.key(name), local, putOptions("application/octet-stream", CacheObject))
	return s.explain(name, err)
}

// Swap implements [Store] with a conditional write.
func (s *S3) Swap(ctx context.Context, name, version string, data []byte) error {
	if !s.SolePublisher {
		if err := s.probe(ctx); err != nil {
			return err
		}
	}
	err := s.putIf(ctx, name, version, data)
	if !errors.Is(err, ErrConflict) {
		return err
	}
	// If the answer to a write was lost, its retry conflicts with the write itself.
	if stored, _, readErr := s.Read(ctx, name, int64(len(data))); readErr == nil && bytes.Equal(stored, data) {
		return nil
	}
	return err
}

// probe makes a write that must be refused, since some servers ignore the
// condition. If it goes through, it has stored a valid, empty object.
func (s *S3) probe(ctx context.Context) error {
	err := s.putIf(ctx, manifest.RefOf(nil).Path(), strings.Repeat("0", 32), nil)
	switch {
	case errors.Is(err, ErrConflict), errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil:
		return errors.New("this S3 server ignores If-Match, so two publishers could overwrite each other; " +
			"if only one ever runs at a time, say so with --sole-publisher")
	}
	return err
}

func (s *S3) putIf(ctx context.Context, name, version string, data []byte) error {
	options := putOptions("text/plain; charset=utf-8", CacheChannel)
	if version == "" {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(version)
	}
	_, err := s.client.PutObject(ctx, s.bucket, s.key(name), bytes.NewReader(data), int64(len(data)), options)
	return s.explain(name, err)
}

// Delete implements [Store].
func (s *S3) Delete(ctx context.Context, name string) error {
	return s.explain(name, s.client.RemoveObject(ctx, s.bucket, s.key(name), minio.RemoveObjectOptions{}))
}
