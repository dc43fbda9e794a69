package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"

	"weir/core/fault"
	"weir/core/vfs"
)

// FuzzFrames reads a frame with a right checksum around any entries, followed by any bytes.
func FuzzFrames(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x03\x01ab\x00\x00\x00\x01\x00"), make([]byte, frameHeaderSize))
	disk := vfs.NewSim(1)
	f.Fuzz(func(t *testing.T, entries, tail []byte) {
		contents := make([]byte, frameSize(len(entries)))
		putFrameHeader(contents, 7, 0, 0, []Chunk{{Bytes: entries}})
		copy(contents[frameHeaderSize:], entries)
		r := replay{fs: disk, salt: 7, apply: func(e Entry) error {
			if !bytes.Contains(entries, e.Body) {
				t.Fatalf("entry %q is not in the frame", e.Body)
			}
			return nil
		}}
		end, _, err := r.file(append(contents, tail...), 0)
		if err != nil && !errors.Is(err, fault.ErrDamaged) || err == nil && len(entries) > 0 && end.offset() != int64(len(contents)) {
			t.Fatalf("the replay ends at %d of %d: %v", end, len(contents), err)
		}
	})
}

// FuzzCheckpoint loads any contents behind a right checksum.
func FuzzCheckpoint(f *testing.F) {
	f.Add((&Checkpoint{Position: 8, Salt: 7, Parts: map[Owner][]byte{1: []byte("a"), 2: nil}}).Encode()[4:])
	f.Fuzz(func(t *testing.T, contents []byte) {
		disk := vfs.NewSim(1)
		if err := vfs.WriteFile(disk, CheckpointFile, append(binary.BigEndian.AppendUint32(nil, crc32.Checksum(contents, castagnoli)), contents...)); err != nil {
			t.Fatal(err)
		}
		if c, err := LoadCheckpoint(disk); err != nil && !errors.Is(err, fault.ErrDamaged) || err == nil && c.Bytes() > int64(len(contents)) {
			t.Fatalf("got %+v, %v", c, err)
		}
	})
}
