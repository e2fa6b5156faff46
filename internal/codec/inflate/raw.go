package inflate

// Raw decodes a deflate stream that has no zlib header and checksum, as in a ZIP
// file, into dst. It fails unless the stream fills dst exactly. Bytes after the stream are ignored.
func Raw(dst, src []byte) error {
	var d decoder
	d.src, d.dst = src, dst
	switch err := d.blocks(); {
	case d.position() > len(src):
		return errTruncated
	case err != nil:
		return err
	case d.out < len(dst):
		return errTooShort
	}
	return nil
}
