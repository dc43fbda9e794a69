package crash

import (
	"bytes"
	"testing"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/vfs"
)

// FuzzBackup overwrites and cuts an archive anywhere. It must be refused and leave nothing, or give back every record.
func FuzzBackup(f *testing.F) {
	f.Add(uint16(0), []byte{}, uint16(0))
	f.Add(uint16(1024), []byte("../"), uint16(0))
	f.Add(uint16(1600), []byte{0xff}, uint16(1024))
	f.Fuzz(func(t *testing.T, position uint16, junk []byte, cut uint16) {
		s := newShop(t, vfs.NewSim(1), broker.Tuning{})
		s.create("t", catalog.Values{"segment.bytes": "1024"})
		s.fill("t", 0, 6, 300)
		backup, err := s.Backup(s.session)
		s.must(err)
		var whole bytes.Buffer
		s.must(backup.Send(&whole))
		archive := whole.Bytes()
		copy(archive[int(position)%len(archive):], junk)
		s.disk = vfs.NewSim(2)
		if _, err := broker.Restore(s.disk, bytes.NewReader(archive[:len(archive)-int(cut)%len(archive)])); err != nil {
			if len(junk) == 0 && cut == 0 {
				t.Fatalf("a whole archive was refused: %v", err)
			}
			if left, _ := s.disk.List("."); len(left) > 0 {
				t.Fatalf("after %v the directory holds %v", err, left)
			}
			return
		}
		if s.start(); s.numbers("t", 0) != 6 {
			t.Fatalf("%d of 6 records were restored", s.numbers("t", 0))
		}
	})
}
