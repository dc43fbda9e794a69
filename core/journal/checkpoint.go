package journal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	iofs "io/fs"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/fault"
	"weir/core/vfs"
)

// CheckpointFile is replaced whole by each checkpoint. Numbers are big-endian.
//
//	checksum  4  CRC-32C of the rest
//	position  8
//	salt      4
//	clean     1
//	parts        each: owner (1), length (4), snapshot
const CheckpointFile = "checkpoint"

// Checkpoint is all durable state as of one position of the journal.
type Checkpoint struct {
	Position Position
	// Salt seeds the checksums of the journal's frames.
	Salt uint32
	// Clean is set by the last checkpoint of an orderly stop.
	Clean bool
	Parts map[Owner][]byte
}

// Encode returns the contents of CheckpointFile.
func (c *Checkpoint) Encode() []byte { return slices.Concat(c.chunks()...) }

// uncopiedBytes is the size from which a snapshot is written from where it lies.
const uncopiedBytes = 1 << 20

func (c *Checkpoint) chunks() (chunks [][]byte) {
	data := kbin.AppendInt64(make([]byte, 4), int64(c.Position))
	data = kbin.AppendBool(kbin.AppendUint32(data, c.Salt), c.Clean)
	for _, owner := range slices.Sorted(maps.Keys(c.Parts)) {
		snapshot := c.Parts[owner]
		if data = kbin.AppendInt32(append(data, byte(owner)), int32(len(snapshot))); len(snapshot) < uncopiedBytes {
			data = append(data, snapshot...)
		} else {
			chunks, data = append(chunks, data, snapshot), nil
		}
	}
	chunks = append(chunks, data)
	sum := crc32.Checksum(chunks[0][4:], castagnoli)
	for _, chunk := range chunks[1:] {
		sum = crc32.Update(sum, castagnoli, chunk)
	}
	binary.BigEndian.PutUint32(chunks[0], sum)
	return chunks
}

// Store makes c the checkpoint that recovery starts from.
func (c *Checkpoint) Store(fs vfs.FS) error { return vfs.WriteFile(fs, CheckpointFile, c.chunks()...) }

// Bytes returns the size of the parts' snapshots.
func (c *Checkpoint) Bytes() (bytes int64) {
	for _, snapshot := range c.Parts {
		bytes += int64(len(snapshot))
	}
	return bytes
}

// LoadCheckpoint reads the stored checkpoint.
func LoadCheckpoint(fs vfs.FS) (*Checkpoint, error) {
	data, err := vfs.ReadFile(fs, CheckpointFile)
	if errors.Is(err, iofs.ErrNotExist) {
		return nil, fault.Damaged(fs.Path(CheckpointFile), 0, "the file is missing")
	}
	if err != nil {
		return nil, err
	}
	r := kbin.Reader{Src: data}
	if sum := r.Uint32(); !r.Ok() || sum != crc32.Checksum(r.Src, castagnoli) {
		return nil, fault.Damaged(fs.Path(CheckpointFile), 0, "the checksum does not match")
	}
	c := &Checkpoint{Position: Position(r.Int64()), Salt: r.Uint32(), Clean: r.Bool(), Parts: map[Owner][]byte{}}
	for len(r.Src) > 0 {
		owner := Owner(r.Int8())
		c.Parts[owner] = r.Bytes()
	}
	if !r.Ok() {
		return nil, fault.Damaged(fs.Path(CheckpointFile), int64(len(data)), "the file ends early")
	}
	return c, nil
}
