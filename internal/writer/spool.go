package writer

import (
	"bytes"
	"errors"
	"io"
	"os"
)

const spoolMemory = 16 << 20

// A spool keeps the content of readers, which can be read only once.
type spool struct {
	inMemory int64
	file     *os.File
	size     int64 // of file
	unlinked bool
}

func (s *spool) keep(r io.Reader) (*io.SectionReader, error) {
	room := spoolMemory - s.inMemory
	start, err := io.ReadAll(io.LimitReader(r, room+1))
	if err != nil {
		return nil, err
	}
	if size := int64(len(start)); size <= room {
		s.inMemory += size
		return io.NewSectionReader(bytes.NewReader(start), 0, size), nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "gamepak-"); err != nil {
			return nil, err
		}
		// Where the system allows it, not even a crash then leaves the file behind.
		s.unlinked = os.Remove(s.file.Name()) == nil
	}
	size, err := io.Copy(s.file, io.MultiReader(bytes.NewReader(start), r))
	s.size += size
	return io.NewSectionReader(s.file, s.size-size, size), err
}

func (s *spool) close() error {
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if !s.unlinked {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	*s = spool{}
	return err
}
