package vfs

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// wantOutcomes runs a story under many seeds, which together must end in every wanted way and in no other.
func wantOutcomes(t *testing.T, story func(disk *Sim) string, want ...string) {
	t.Helper()
	seen := map[string]bool{}
	for seed := range uint64(500) {
		seen[story(NewSim(seed))] = true
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got outcomes %q, want %q", got, want)
	}
}

func TestPowerCutNeedsBothSyncs(t *testing.T) {
	story := func(syncFile, syncDir bool) func(*Sim) string {
		return func(disk *Sim) string {
			if file := create(t, disk, "f", "ab"); syncFile {
				check(t, file.Sync())
			}
			if syncDir {
				check(t, disk.SyncDir("."))
			}
			return contentOf(t, disk.PowerCut(), "f")
		}
	}
	wantOutcomes(t, story(true, true), "ab")
	wantOutcomes(t, story(true, false), "ab", missing)
	wantOutcomes(t, story(false, true), "ab", "a", "", "\x00", "\x00\x00")
}

func TestPowerCutTearsWritesBetweenBlocks(t *testing.T) {
	oldBlock, newBlock := strings.Repeat("o", simBlockSize), strings.Repeat("n", simBlockSize)
	wantOutcomes(t, func(disk *Sim) string {
		file := create(t, disk, "f", oldBlock+oldBlock+oldBlock)
		check(t, disk.SyncAll())
		check(t, errorOf(file.WriteAt([]byte(newBlock+newBlock), simBlockSize)))
		return strings.NewReplacer(oldBlock, "O", newBlock, "N").Replace(contentOf(t, disk.PowerCut(), "f"))
	}, "OOO", "OON", "ONO", "ONN")
}

func TestPowerCutCanUndoATruncation(t *testing.T) {
	wantOutcomes(t, func(disk *Sim) string {
		file := create(t, disk, "f", "abcd")
		check(t, disk.SyncAll())
		check(t, file.Truncate(1))
		return contentOf(t, disk.PowerCut(), "f")
	}, "abcd", "a")
}

func TestPowerCutKeepsRenamesWholeAndInOrder(t *testing.T) {
	wantOutcomes(t, func(disk *Sim) string {
		check(t, WriteFile(disk, "a", []byte("1")))
		check(t, disk.Rename("a", "b"))
		check(t, create(t, disk, "a", "2").Sync())
		after := disk.PowerCut()
		return contentOf(t, after, "a") + contentOf(t, after, "b")
	}, "1"+missing, missing+"1", "21")
}

func TestPowerCutCanUndoPartOfARemoval(t *testing.T) {
	wantOutcomes(t, func(disk *Sim) string {
		check(t, disk.MakeDir("d"))
		create(t, disk, "d/a", "1")
		create(t, disk, "d/b", "2")
		check(t, disk.SyncAll())
		check(t, disk.Remove("d"))
		after := disk.PowerCut()
		return contentOf(t, after, "d/a") + contentOf(t, after, "d/b")
	}, "12", "1"+missing, missing+"2", missing+missing)
}

func TestKillLosesNothingAndSyncsNothing(t *testing.T) {
	wantOutcomes(t, func(disk *Sim) string {
		file := create(t, disk, "f", "a")
		check(t, errorOf(disk.Lock()))
		next := disk.Kill()
		wantError(t, file.Sync(), ErrCrashed)
		wantError(t, disk.SyncDir("."), ErrCrashed)
		check(t, errorOf(next.Lock()))
		wantContent(t, next, "f", "a")
		cut := next.PowerCut()
		left := contentOf(t, cut, "f")
		wantContent(t, cut.PowerCut(), "f", left)
		return left
	}, "a", "\x00", "", missing)
}

func TestDisksOfOneCrashAreSeparate(t *testing.T) {
	disk := NewSim(1)
	check(t, WriteFile(disk, "f", []byte("old")))
	killed, cut := disk.Kill(), disk.PowerCut()
	check(t, create(t, killed, "f", "one").Sync())
	check(t, create(t, cut, "f", "two").Sync())
	wantContent(t, killed.PowerCut(), "f", "one")
	wantContent(t, cut.PowerCut(), "f", "two")
	wantContent(t, disk.Kill(), "f", "old")
}

func TestWriteFileIsAtomicWhereverThePowerIsCut(t *testing.T) {
	story := func(cutAt int) func(*Sim) string {
		return func(disk *Sim) string {
			check(t, WriteFile(disk, "f", []byte("old")))
			var after *Sim
			calls := 0
			disk.Intercept(func(Op, string) error {
				if calls++; calls == cutAt {
					after = disk.PowerCut()
				}
				return nil
			})
			if err := WriteFile(disk, "f", []byte("new")); after != nil {
				wantError(t, err, ErrCrashed)
				return contentOf(t, after, "f")
			}
			return "acknowledged " + contentOf(t, disk.PowerCut(), "f")
		}
	}
	for cutAt := 1; cutAt <= 5; cutAt++ {
		wantOutcomes(t, story(cutAt), "old")
	}
	wantOutcomes(t, story(6), "old", "new")
	wantOutcomes(t, story(7), "acknowledged new")
}

func TestFailedWriteLeavesAPart(t *testing.T) {
	wantOutcomes(t, func(disk *Sim) string {
		file := create(t, disk, "f", "")
		disk.Intercept(func(op Op, name string) error { return fmt.Errorf("%s %s: %w", op, name, syscall.EIO) })
		wantNamed(t, file.WriteVectorAt([][]byte{[]byte("ab"), []byte("c")}, 0), syscall.EIO, "write f")
		wantNamed(t, disk.Remove("f"), syscall.EIO, "remove f")
		disk.Intercept(nil)
		return contentOf(t, disk, "f")
	}, "", "a", "ab")
}

func TestFullDiskRefusesOnlyGrowth(t *testing.T) {
	disk := NewSim(1)
	disk.SetCapacity(10)
	create(t, disk, "other", "1234")
	disk = disk.Kill()
	file := create(t, disk, "f", "")
	wantError(t, errorOf(file.WriteAt([]byte("abcdefgh"), 0)), syscall.ENOSPC)
	check(t, errorOf(file.WriteAt([]byte("A"), 0)))
	wantContent(t, disk, "f", "Abcdef")
	check(t, disk.Remove("other"))
	check(t, file.Truncate(5))
	if free, total, err := disk.Space(); free != 5 || total != 10 || err != nil {
		t.Errorf("got %d free of %d, %v", free, total, err)
	}
}

func TestSimIsDeterministic(t *testing.T) {
	life := func(seed uint64) (left []string) {
		disk := NewSim(seed)
		for i := range 30 {
			create(t, disk, strconv.Itoa(i), strings.Repeat("x", 2000))
		}
		disk = disk.Kill().PowerCut()
		for i := range 30 {
			left = append(left, contentOf(t, disk, strconv.Itoa(i)))
		}
		return left
	}
	for seed := range uint64(20) {
		if first, second := life(seed), life(seed); !slices.Equal(first, second) {
			t.Errorf("seed %d gave two outcomes", seed)
		}
	}
}

func TestPowerCutAmongWritersKeepsWhatWasAcknowledged(t *testing.T) {
	disk := NewSim(1)
	var started, stopped sync.WaitGroup
	acknowledged := make([]int, 4)
	started.Add(len(acknowledged))
	for writer := range acknowledged {
		stopped.Go(func() {
			for n := 1; WriteFile(disk, strconv.Itoa(writer), []byte(strconv.Itoa(n))) == nil; n++ {
				if acknowledged[writer] = n; n == 50 {
					started.Done()
				}
			}
		})
	}
	started.Wait()
	after := disk.PowerCut()
	stopped.Wait()
	for writer, want := range acknowledged {
		if got, err := strconv.Atoi(contentOf(t, after, strconv.Itoa(writer))); err != nil || got < want {
			t.Errorf("writer %d: found %d after %d was acknowledged, %v", writer, got, want, err)
		}
	}
}
