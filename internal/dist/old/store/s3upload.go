package store

import (
	"context"
	"crypto/md5" //nolint:gosec // the one upload checksum that every S3 server knows
	"encoding/base64"
	"io"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

const (
	// A larger object goes up in parts, so that a broken connection costs only one.
	minPartSize   = 16 << 20
	maxParts      = 10_000
	parallelParts = 4

	objectType = "application/octet-stream"
)

// Put implements [Store].
func (s *S3) Put(ctx context.Context, name, local string) error {
	if err := s.probe(ctx); err != nil {
		return err
	}
	f, err := os.Open(local)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() > minPartSize {
		return s.explain(name, s.putParts(ctx, name, f, info.Size()))
	}
	_, err = s.put(ctx, name, s3.PutObjectInput{ContentType: new(objectType), CacheControl: new(CacheObject)}, f)
	return err
}

// put stores body in one request, with the headers in request, and returns its ETag.
func (s *S3) put(ctx context.Context, name string, request s3.PutObjectInput, body io.ReadSeeker) (string, error) {
	sum, err := contentMD5(body)
	if err != nil {
		return "", err
	}
	request.Bucket, request.Key, request.Body, request.ContentMD5 = &s.bucket, s.key(name), body, &sum
	stored, err := s.api(ctx).PutObject(ctx, &request)
	if err != nil {
		return "", s.explain(name, err)
	}
	return aws.ToString(stored.ETag), nil
}

func (s *S3) putParts(ctx context.Context, name string, f io.ReaderAt, size int64) error {
	api, key := s.api(ctx), s.key(name)
	upload, err := api.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: &s.bucket, Key: key, ContentType: new(objectType), CacheControl: new(CacheObject),
	})
	if err != nil {
		return err
	}
	partSize := max(minPartSize, size/maxParts+1)
	parts := make([]types.CompletedPart, (size+partSize-1)/partSize)
	g, partCtx := errgroup.WithContext(ctx)
	g.SetLimit(parallelParts)
	for i := 0; i < len(parts) && partCtx.Err() == nil; i++ {
		g.Go(func() error {
			offset, number := int64(i)*partSize, new(int32(i+1))
			body := io.NewSectionReader(f, offset, min(partSize, size-offset))
			sum, err := contentMD5(body)
			if err != nil {
				return err
			}
			part, err := api.UploadPart(partCtx, &s3.UploadPartInput{
				Bucket: &s.bucket, Key: key, UploadId: upload.UploadId, PartNumber: number,
				Body: body, ContentMD5: &sum,
			})
			if err == nil {
				parts[i] = types.CompletedPart{ETag: part.ETag, PartNumber: number}
			}
			return err
		})
	}
	if err = g.Wait(); err == nil {
		_, err = api.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &s.bucket, Key: key, UploadId: upload.UploadId,
			MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		})
	}
	if err != nil { // parts that are left behind are billed, but never listed
		ctx, cancel := cleanupContext(ctx)
		defer cancel()
		_, _ = api.AbortMultipartUpload(ctx,
			&s3.AbortMultipartUploadInput{Bucket: &s.bucket, Key: key, UploadId: upload.UploadId})
	}
	return err
}

// cleanupContext allows a moment for tidying up, even after ctx was cancelled.
func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
}

// contentMD5 returns the Content-MD5 of body, and rewinds it.
func contentMD5(body io.ReadSeeker) (string, error) {
	hash := md5.New() //nolint:gosec // see the import
	if _, err := io.Copy(hash, body); err != nil {
		return "", err
	}
	_, err := body.Seek(0, io.SeekStart)
	return base64.StdEncoding.EncodeToString(hash.Sum(nil)), err
}
