package journal

import (
	"bytes"
	"maps"
	"testing"

	"weir/core/vfs"
)

func TestACheckpointWithLargeAndSmallPartsIsReadBack(t *testing.T) {
	large := bytes.Repeat([]byte("abc"), uncopiedBytes)
	disk, stored := vfs.NewSim(1), &Checkpoint{Position: 8, Parts: map[Owner][]byte{1: large, 2: []byte("small"), 3: large[1:]}}
	if err := stored.Store(disk); err != nil {
		t.Fatal(err)
	}
	if loaded, err := LoadCheckpoint(disk.PowerCut()); err != nil || !maps.EqualFunc(loaded.Parts, stored.Parts, bytes.Equal) {
		t.Fatalf("the parts differ, or the error is %v", err)
	}
}
