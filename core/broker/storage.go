package broker

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/access"
	"weir/core/fault"
)

// DataDirectory is where the broker keeps everything, and the room on that disk.
type DataDirectory struct {
	Path                  string
	FreeBytes, TotalBytes int64
}

// DataDirectory describes the one data directory.
func (b *Broker) DataDirectory(s *Session) (DataDirectory, error) {
	if err := s.Authorize(access.DescribeCluster, ""); err != nil {
		return DataDirectory{}, err
	}
	free, total, err := b.fs.Space()
	if err != nil {
		return DataDirectory{}, fault.New(kerr.KafkaStorageError, "cannot measure the data directory: %w", err)
	}
	return DataDirectory{Path: b.fs.Path("."), FreeBytes: free, TotalBytes: total}, nil
}

// JournalPosition returns how far the journal is written, as a number that rises with every entry.
func (b *Broker) JournalPosition(_ *Session) int64 { return int64(b.pipeline.Written()) }
