package vfs

import (
	"errors"
	"io"
)

// diskBlockBytes is how much one bad sector makes unreadable.
const diskBlockBytes = 4 << 10

// Salvaging is an FS whose existing files are Salvaged.
type Salvaging struct{ FS }

// Open implements FS.
func (s Salvaging) Open(name string) (File, error) {
	file, err := s.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return Salvaged{file}, nil
}

// Salvaged is a file that reads as zeros past its end, and where the disk cannot read it.
type Salvaged struct{ File }

// ReadAt never fails. The zeros fail the checksums of whatever was there.
func (s Salvaged) ReadAt(into []byte, position int64) (int, error) {
	if read, err := s.File.ReadAt(into, position); err == nil || errors.Is(err, io.EOF) {
		clear(into[read:])
		return len(into), nil
	}
	for rest := into; len(rest) > 0; {
		block := rest[:min(int64(len(rest)), diskBlockBytes-position%diskBlockBytes)]
		read, _ := s.File.ReadAt(block, position)
		clear(block[read:])
		rest, position = rest[len(block):], position+int64(len(block))
	}
	return len(into), nil
}

// Fill writes all of a reader to a new file, and syncs that, but not its directory.
func Fill(fs FS, name string, from io.Reader) error {
	file, err := fs.Create(name)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(io.NewOffsetWriter(file, 0), from, make([]byte, 256<<10))
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
