package journal_test

import (
	"fmt"
	"strings"
	"sync/atomic"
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
	throughPowerCuts(t, func(h *history, seed, life int) {
		for i := range (seed + 17*life) % 50 {
			h.written = append(h.written, write(t, h.journal, fmt.Sprintf("%d %0100d", life, i)))
			prepareIfOverdue(t, h.journal)
		}
	})
}

// interruptedStarts returns the disk as a kill leaves it before each write, truncation or sync of a start, which must
// find exactly the entries wanted.
func interruptedStarts(t *testing.T, disk *vfs.Sim, from *journal.Checkpoint, want []string) (killed []*vfs.Sim) {
	t.Helper()
	_, end := replayPrefix(t, disk, from, want, len(want))
	disk.Intercept(func(op vfs.Op, _ string) error {
		if op == vfs.OpWrite || op == vfs.OpTruncate || op == vfs.OpSync || op == vfs.OpSyncDir {
			killed = append(killed, disk.Fork())
		}
		return nil
	})
	must(journal.Open(disk, from, end, fileBytes))
	return killed
}

func TestCrashesDuringRecoveryChangeNothing(t *testing.T) {
	for seed := range uint64(30) {
		disk := vfs.NewSim(seed)
		j, from := create(t, disk)
		var written []string
		for i := range 25 { // into a second file, with the first not yet synced
			written = append(written, write(t, j, fmt.Sprintf("%0100d", i)))
			prepareIfOverdue(t, j)
		}
		disk = disk.PowerCut()
		survivors, _ := replayPrefix(t, disk, from, written, 0)
		for _, once := range interruptedStarts(t, disk, from, survivors) {
			for _, twice := range interruptedStarts(t, once, from, survivors) {
				replayPrefix(t, twice.PowerCut(), from, survivors, len(survivors))
			}
		}
	}
}

func TestSyncsGoOnWhileTheJournalChangesFiles(t *testing.T) {
	j, _ := create(t, vfs.NewSim(1))
	j.SetFileBytes(1)
	var done atomic.Bool
	defer done.Store(true)
	failed := make(chan error, 1)
	go func() {
		var err error
		for err == nil && !done.Load() {
			err = j.Sync()
		}
		failed <- err
	}()
	for range 10_000 {
		check(t, j.Prepare())
		write(t, j, "x")
	}
	done.Store(true)
	check(t, <-failed)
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
