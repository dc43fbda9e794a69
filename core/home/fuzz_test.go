package home

import (
	"bytes"
	"hash/crc32"
	"testing"

	"weir/core/vfs"
)

// FuzzLayer gives a table any file and any description of it. One that passes its checks must answer every look-up.
func FuzzLayer(f *testing.F) {
	slot := []byte("\x07\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00")
	f.Add(slot, int64(1), uint64(7), true)
	f.Add(slot, int64(3), uint64(1<<63), false)
	f.Add([]byte{}, int64(0), uint64(0), true)
	f.Fuzz(func(t *testing.T, slots []byte, count int64, hash uint64, inline bool) {
		disk, layer := vfs.NewSim(1), Layer{Inline: slots, Slots: count}
		if !inline {
			layer = Layer{File: "layer", Slots: count, Checksum: crc32.Checksum(slots, castagnoli)}
			if err := vfs.Fill(disk, layer.File, bytes.NewReader(slots)); err != nil {
				t.Fatal(err)
			}
		}
		table, err := Open(disk, []Layer{layer})
		if err != nil || table.Verify() != nil {
			return
		}
		var all [1]Value
		if table.FindAll([]uint64{hash}, all[:]); all[0] != table.Find(hash) {
			t.Fatalf("the two look-ups give %x and %x", all[0], table.Find(hash))
		}
	})
}
