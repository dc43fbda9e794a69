package journal_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"weir/core/journal"
	"weir/core/vfs"
)

func prepareIfOverdue(t *testing.T, j *journal.Journal) {
	t.Helper()
	if j.Overdue() {
		check(t, j.Prepare())
	}
}

func TestNoWriteSyncsWhilePrepareKeepsUp(t *testing.T) {
	disk := vfs.NewSim(1)
	j, _ := create(t, disk)
	writing := false
	disk.Intercept(func(op vfs.Op, name string) error {
		if writing && (op == vfs.OpSync || op == vfs.OpSyncDir) {
			t.Errorf("a write synced %s", name)
		}
		return nil
	})
	for range 100 {
		writing = true
		write(t, j, strings.Repeat("x", 100))
		writing = false
		prepareIfOverdue(t, j)
	}
	if files := must(disk.List(journal.Dir)); len(files) < 6 {
		t.Fatalf("the journal got no further than %v", files)
	}
}

func TestFramesAfterATornFileNeverComeBack(t *testing.T) {
	for seed := range uint64(200) {
		disk := vfs.NewSim(seed)
		j, from := create(t, disk)
		var written []string
		for life := range 4 {
			synced := len(written)
			for i := range (int(seed) + 17*life) % 50 {
				written = append(written, write(t, j, fmt.Sprintf("%d %0100d", life, i)))
				prepareIfOverdue(t, j)
			}
			disk = disk.PowerCut()
			found, end, err := replay(disk, from)
			if err != nil || len(found) < synced || len(found) > len(written) || !slices.Equal(found, written[:len(found)]) {
				t.Fatalf("seed %d: found %d entries of %d, of which %d were synced: %v", seed, len(found), len(written), synced, err)
			}
			written, j = found, must(journal.Open(disk, from, end, fileBytes))
		}
	}
}

func TestAStartAfterAnOrderlyStopReadsNoJournal(t *testing.T) {
	const largeFileBytes = 2 << 20
	disk := vfs.NewSim(1)
	j, from := create(t, disk)
	j.SetFileBytes(largeFileBytes)
	for i := range 30 {
		write(t, j, strings.Repeat("x", largeFileBytes/4))
		if i == 20 { // so that there are spare files
			syncUp(t, j)
			check(t, j.Trim(j.End()))
		}
	}
	check(t, j.Shrink())
	syncUp(t, j)
	from.Position = j.End()
	check(t, j.Trim(from.Position))
	disk.TakeTraffic()
	_, _, err := replay(disk, from)
	check(t, err)
	if files, traffic := must(disk.List(journal.Dir)), disk.TakeTraffic(); len(files) != 1 || traffic.Copied > 0 {
		t.Fatalf("the start found %v, and read %d bytes", files, traffic.Copied)
	}
}
