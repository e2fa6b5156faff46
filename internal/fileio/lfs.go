package fileio

import "bytes"

// LFSPointerLimit is the size that Git LFS keeps a pointer below.
const LFSPointerLimit = 1024

// IsLFSPointer reports whether content is what Git LFS leaves in place of a file that it has not fetched.
func IsLFSPointer(content []byte) bool {
	return bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/")) &&
		bytes.Contains(content, []byte("\noid sha256:"))
}
