package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/gamepak/gamepak/internal/dist/old/manifest"
	"github.com/gamepak/gamepak/remote"
)

// S3 is a store in a bucket of Amazon S3 or of a server that speaks its protocol.
type S3 struct {
	// SolePublisher writes channels with no condition, for servers that have none.
	SolePublisher bool

	bucket, prefix string
	downloads      *remote.Client

	findRegion sync.Once
	client     *s3.Client // use api, which settles its region first

	probeMu   sync.Mutex
	probed    bool
	bareETags bool // the server wants If-Match without quotes
}

func (s *S3) key(name string) *string { return new(path.Join(s.prefix, name)) }

// explain names the file, and turns S3's answers into this package's errors.
func (s *S3) explain(name string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[credentialsError](err); ok {
		err = cause
	} else if unsent, ok := errors.AsType[*url.Error](err); ok {
		err = unsent.Err
	} else if answer, ok := errors.AsType[smithy.APIError](err); ok {
		switch code, status := answer.ErrorCode(), statusOf(err); {
		case code == "NoSuchKey", code == "NotFound":
			err = fs.ErrNotExist
		case status == http.StatusPreconditionFailed, code == "ConditionalRequestConflict":
			err = ErrConflict
		case regionOf(err) != "" && (status == http.StatusMovedPermanently || status == http.StatusBadRequest):
			err = fmt.Errorf("%w (the bucket's region is %s)", answer, regionOf(err))
		default:
			err = refusal{answer, status}
		}
	}
	return fmt.Errorf("s3://%s/%s: %w", s.bucket, *s.key(name), err)
}

// A refusal is a server's error without the SDK's request IDs.
type refusal struct {
	smithy.APIError
	status int
}

func (r refusal) Error() string {
	text := fmt.Sprintf("the server answered %d %s: %s", r.status, r.ErrorCode(), r.ErrorMessage())
	return strings.TrimSuffix(text, ": ")
}

// statusOf returns the HTTP status behind an error of the SDK, or 0 if there was no answer.
func statusOf(err error) int {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return e.HTTPStatusCode()
	}
	return 0
}

// regionOf returns the bucket's region, if the answer behind an error names it.
func regionOf(err error) string {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		return e.Response.Header.Get("X-Amz-Bucket-Region")
	}
	return ""
}

// Read implements [Store]. The version is the ETag.
func (s *S3) Read(ctx context.Context, name string, limit int64) ([]byte, string, error) {
	for attempt := 1; ; attempt++ {
		object, err := s.api(ctx).GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: s.key(name)})
		if err != nil {
			return nil, "", s.explain(name, err)
		}
		// The SDK retries a request, but not a body that breaks off.
		data, err := readAtMost(object.Body, limit)
		_ = object.Body.Close() // only read
		if err == nil || errors.Is(err, manifest.ErrInvalid) || attempt == maxAttempts {
			return data, aws.ToString(object.ETag), s.explain(name, err)
		}
	}
}

// Local implements [Store]. It downloads as a player does, resuming where a connection broke.
func (s *S3) Local(ctx context.Context, name, spare string) (string, error) {
	size, err := s.Size(ctx, name)
	if err != nil {
		return "", err
	}
	signed, err := s3.NewPresignClient(s.api(ctx)).PresignGetObject(ctx,
		&s3.GetObjectInput{Bucket: &s.bucket, Key: s.key(name)}, s3.WithPresignExpires(12*time.Hour))
	if err != nil {
		return "", s.explain(name, err)
	}
	f, err := os.Create(spare)
	if err != nil {
		return "", err
	}
	body := s.downloads.Stream(ctx, remote.Range{URL: signed.URL, Length: size, FileSize: size, MaySkip: true})
	defer body.Close()
	_, err = io.Copy(f, body)
	return spare, errors.Join(err, f.Close())
}

// Size implements [Store].
func (s *S3) Size(ctx context.Context, name string) (int64, error) {
	object, err := s.api(ctx).HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: s.key(name)})
	if err != nil {
		return 0, s.explain(name, err)
	}
	return aws.ToInt64(object.ContentLength), nil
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
	prefix := *s.key(dir) + "/"
	pages := s3.NewListObjectsV2Paginator(s.api(ctx),
		&s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix, Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.explain(dir, err)
		}
		for _, object := range page.Contents {
			if name := strings.TrimPrefix(aws.ToString(object.Key), prefix); name != "" {
				items = append(items, Item{
					Name: name, Size: aws.ToInt64(object.Size), ModTime: aws.ToTime(object.LastModified),
				})
			}
		}
	}
	return items, nil
}

// Delete implements [Store].
func (s *S3) Delete(ctx context.Context, name string) error {
	_, err := s.api(ctx).DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: s.key(name)})
	if err = s.explain(name, err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
