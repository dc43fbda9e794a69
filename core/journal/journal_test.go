package journal_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"weir/core/fault"
	"weir/core/journal"
	"weir/core/vfs"
)

const fileBytes = 2 << 10

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func replay(disk vfs.FS, from *journal.Checkpoint) (bodies []string, end journal.Position, err error) {
	end, err = journal.Replay(disk, from, func(e journal.Entry) error {
		bodies = append(bodies, string(e.Body))
		return nil
	})
	return bodies, end, err
}

// replayPrefix requires the journal to hold the first of the entries written, and at least synced of them.
func replayPrefix(t *testing.T, disk vfs.FS, from *journal.Checkpoint, written []string, synced int) ([]string, journal.Position) {
	t.Helper()
	found, end, err := replay(disk, from)
	if err != nil || len(found) < synced || len(found) > len(written) || !slices.Equal(found, written[:len(found)]) {
		t.Fatalf("found %d entries, which should be the first %d to %d of those written: %v", len(found), synced, len(written), err)
	}
	return found, end
}

func create(t *testing.T, disk vfs.FS) (*journal.Journal, *journal.Checkpoint) {
	t.Helper()
	from := &journal.Checkpoint{Position: must(journal.Create(disk)), Salt: 7}
	check(t, disk.SyncDir("."))
	return must(journal.Open(disk, from, from.Position, fileBytes)), from
}

func write(t *testing.T, j *journal.Journal, body string) string {
	t.Helper()
	entry := append(make([]byte, journal.EntryHeaderSize), body...)
	journal.PutEntryHeader(entry, 1, len(body))
	check(t, j.Write([]journal.Chunk{{Bytes: entry[:3]}, {Bytes: entry[3:]}}))
	return body
}

func syncUp(t *testing.T, j *journal.Journal) {
	t.Helper()
	check(t, j.Sync())
	j.Confirm(j.End())
}

// history is an open journal and its entries since the checkpoint, of which the first synced must survive.
type history struct {
	journal *journal.Journal
	from    *journal.Checkpoint
	written []string
	synced  int
}

// throughPowerCuts ends each life with a power cut, which must leave a prefix that holds all that was synced.
func throughPowerCuts(t *testing.T, live func(h *history, seed, life int)) {
	t.Helper()
	for seed := range 200 {
		disk := vfs.NewSim(uint64(seed))
		var h history
		h.journal, h.from = create(t, disk)
		for life := range 4 {
			live(&h, seed, life)
			disk = disk.PowerCut()
			found, end := replayPrefix(t, disk, h.from, h.written, h.synced)
			h.journal, h.written, h.synced = must(journal.Open(disk, h.from, end, fileBytes)), found, len(found)
		}
	}
}

func TestAPowerCutLeavesAPrefixThatHoldsAllThatWasSynced(t *testing.T) {
	throughPowerCuts(t, func(h *history, seed, life int) {
		for i := range 5 + seed%40 {
			h.written = append(h.written, write(t, h.journal, fmt.Sprint(life, i, strings.Repeat("x", (i*97+seed)%700))))
			if i%7 == 3 {
				syncUp(t, h.journal)
				h.synced = len(h.written)
			}
			if i == 20 { // so that files are reused
				syncUp(t, h.journal)
				h.from.Position, h.written, h.synced = h.journal.End(), nil, 0
				check(t, h.journal.Trim(h.from.Position))
			}
		}
	})
}

func TestDamageBeforeASyncedFrameIsNoTornTail(t *testing.T) {
	for _, entries := range []int{3, 40} { // in the newest file, and in a sealed one
		disk := vfs.NewSim(1)
		j, from := create(t, disk)
		for range entries {
			write(t, j, strings.Repeat("x", 100))
			syncUp(t, j)
		}
		must(must(disk.Open("journal/0000000002.journal")).WriteAt([]byte{'y'}, 50))
		_, _, err := replay(disk, from)
		if !errors.Is(err, fault.ErrDamaged) || !strings.Contains(err.Error(), "0000000002.journal at byte 0") {
			t.Errorf("with %d entries: got %v", entries, err)
		}
	}
}

func TestDamageInAnEarlierProcessesFileIsNoTornTail(t *testing.T) {
	disk := vfs.NewSim(1)
	j, from := create(t, disk)
	written := []string{write(t, j, strings.Repeat("x", 100))}
	disk = disk.Kill()
	_, end := replayPrefix(t, disk, from, written, 1)
	write(t, must(journal.Open(disk, from, end, fileBytes)), "later")
	must(must(disk.Open("journal/0000000002.journal")).WriteAt([]byte{'y'}, 50))
	if _, _, err := replay(disk, from); !errors.Is(err, fault.ErrDamaged) {
		t.Fatalf("got %v", err)
	}
}

func TestAMissingFileIsDamage(t *testing.T) {
	whole := vfs.NewSim(1)
	j, from := create(t, whole)
	for range 40 {
		write(t, j, strings.Repeat("x", 100))
	}
	for _, name := range must(whole.List(journal.Dir)) {
		disk := whole.Fork()
		check(t, disk.Remove("journal/"+name))
		if _, _, err := replay(disk, from); !errors.Is(err, fault.ErrDamaged) || !strings.Contains(err.Error(), name) {
			t.Errorf("without %s: got %v", name, err)
		}
	}
}

func TestASealThatAKillLeftUnsyncedSurvivesALaterPowerCut(t *testing.T) {
	for seed := range uint64(20) {
		first := vfs.NewSim(seed)
		from := &journal.Checkpoint{Position: must(journal.Create(first))}
		check(t, first.SyncDir("."))
		var disk *vfs.Sim
		sealed := false
		first.Intercept(func(op vfs.Op, _ string) error {
			if sealed = sealed || op == vfs.OpWrite; sealed && op == vfs.OpSync {
				disk = first.Kill()
			}
			return nil
		})
		_, _ = journal.Open(first, from, from.Position, fileBytes)
		_, end, err := replay(disk, from)
		check(t, err)
		must(journal.Open(disk, from, end, fileBytes))
		_, _, err = replay(disk.PowerCut(), from)
		check(t, err)
	}
}

func TestACheckpointIsReadBackOrFoundDamaged(t *testing.T) {
	disk := vfs.NewSim(1)
	stored := &journal.Checkpoint{Position: 9 << 32, Salt: 5, Clean: true, Parts: map[journal.Owner][]byte{1: {1, 2}, 200: {}}}
	check(t, stored.Store(disk))
	if loaded := must(journal.LoadCheckpoint(disk)); fmt.Sprint(loaded) != fmt.Sprint(stored) {
		t.Fatalf("loaded %v, want %v", loaded, stored)
	}
	must(must(disk.Open(journal.CheckpointFile)).WriteAt([]byte{0xff}, 9))
	if _, err := journal.LoadCheckpoint(disk); !errors.Is(err, fault.ErrDamaged) {
		t.Fatalf("got %v", err)
	}
}
