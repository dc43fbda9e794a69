package crash

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/vfs"
)

// restore checks that a backup, restored, holds all that the model has been promised.
func (w *world) restore() {
	backup, err := w.server.Backup(w.server.session)
	if !w.ok(err) {
		return
	}
	var archive bytes.Buffer
	if !w.ok(errors.Join(backup.Send(&archive), backup.Close())) {
		return
	}
	w.tally["backups"]++
	disk := vfs.NewSim(w.random.Uint64())
	if _, err := broker.Restore(disk, &archive); err != nil {
		w.report(err)
		return
	}
	w.report(w.auditDisk(disk.PowerCut(), false))
}

func TestABackupKeepsItsMomentWhileFilesAreDeleted(t *testing.T) {
	s, everyKey := grownShop(t)
	_, err := s.LoadPlugin(impatient, s.session, plugin, []byte("a module"))
	s.must(err)
	s.create("t", catalog.Values{"segment.bytes": "1024", "flush.policy": plugin})
	s.fill("t", 0, 20, 300)
	s.must(s.commit(readers, "t", 0, 7))
	backup, err := s.Backup(s.session)
	s.must(err)

	s.must(s.produce("t", 0, oneRecord(anonymous, -1, 20, 300)))
	s.must(errors.Join(s.DeleteTopic(s.session, "t"), s.DeleteTopic(s.session, "routed")))
	_, err = s.RemovePlugin(s.session, plugin, "")
	s.must(err)
	s.clock.Advance(time.Second)
	var archive bytes.Buffer
	s.must(errors.Join(backup.Send(&archive), backup.Close()))
	if left := len(files(s.disk, "topics")) + len(files(s.disk, "homes")) + len(files(s.disk, "modules")); left > 0 {
		t.Fatalf("%d files outlive the backup", left)
	}

	s.disk = vfs.NewSim(2)
	_, err = broker.Restore(s.disk, &archive)
	s.must(err)
	s.start()
	if offset, _ := s.committed(readers, "t", 0); offset != 7 || s.numbers("t", 0) != 20 || len(s.log.lines) > 0 {
		t.Fatalf("restored: offset %d, %d records, and the log has %v", offset, s.numbers("t", 0), s.log.lines)
	}
	s.wantKeysAtHome(everyKey)
}

func TestABackupThatIsNotWholeIsRefusedAndLeavesNothing(t *testing.T) {
	s := newShop(t, vfs.NewSim(1), broker.Tuning{})
	segment := s.create("t", catalog.Values{"segment.bytes": "1024"}) + firstSegment
	s.fill("t", 0, 6, 300)
	backup, err := s.Backup(s.session)
	s.must(err)
	var whole bytes.Buffer
	s.must(backup.Send(&whole))

	const endOfArchive = 1024
	flipped := bytes.Clone(whole.Bytes())
	flipped[len(flipped)-endOfArchive-600] ^= 1
	var escaping bytes.Buffer
	escaping.Write(whole.Bytes()[:whole.Len()-endOfArchive])
	s.must(tar.NewWriter(&escaping).WriteHeader(&tar.Header{Name: "topics/../../elsewhere"}))
	flawed := [][]byte{flipped, escaping.Bytes(), []byte("not a backup")}
	for size := 0; size < whole.Len()-endOfArchive-512; size += 256 {
		flawed = append(flawed, whole.Bytes()[:size])
	}
	for i, archive := range flawed {
		disk := vfs.NewSim(2)
		_, err := broker.Restore(disk, bytes.NewReader(archive))
		if left, _ := disk.List("."); err == nil || len(left) > 0 {
			t.Errorf("archive %d: the error is %v, and the directory holds %v", i, err, left)
		}
	}

	s.flip(segment, 70)
	s.wantText(backup.Send(io.Discard), segment+" at byte 0")
}
