// Package crash runs the real core on a simulated disk and clock, and checks what would be left by a crash before each
// call that changes the disk. A seed fixes a whole run. Scripts on the same rig try full disks, damage and backups.
package crash

import (
	"flag"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/vfs"
)

var (
	points    = flag.Int("points", 2500, "run seeds until this many crash points have been checked")
	firstSeed = flag.Uint64("first", 1, "the first seed")
	trace     = flag.Bool("steps", false, "print each step")
)

// tally counts what the runs went through.
type tally map[string]int

const crashPoints = "crash points"

func TestEachFlushPolicyKeepsItsPromiseAtEveryCrashPoint(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	total, seed := tally{}, *firstSeed
	for ; total[crashPoints] < *points; seed++ {
		if err := newWorld(seed, total).run(); err != nil {
			t.Fatalf("seed %d (run it with -first %[1]d -points 1 -steps): %v", seed, err)
		}
	}
	t.Logf("%d seeds: %v", seed-*firstSeed, total)
	for _, event := range []string{
		"kills", "power cuts", "failed calls", "points in recovery", "cuts", "commits", "transactions", "deletions", "plugin loads",
		"compactions", "starts after retention",
	} {
		if *points >= 2000 && total[event] == 0 {
			t.Errorf("the runs had no %s", event)
		}
	}
}

func TestATransactionThatLostRecordsCannotCommitThoughItsTopicHasBecomeDurable(t *testing.T) {
	losses := 0
	for seed := range uint64(10) {
		disk := vfs.NewSim(seed)
		s := newShop(t, disk, broker.Tuning{DirectBytes: 1})
		s.create("t", catalog.Values{"flush.policy": "os"})
		caller, _ := s.beginTransaction("t")
		disk.Intercept(func(op vfs.Op, name string) error {
			if op == vfs.OpSync && strings.HasSuffix(name, ".log") {
				s.disk = disk.PowerCut()
			}
			return nil
		})
		if s.ChangeTopic(impatient, s.session, "t", broker.Proposal{Set: catalog.Values{"flush.policy": "durable"}}) == nil {
			t.Fatal("the change did not sync the topic")
		}
		s.start()
		committed := s.EndTransaction(s.session, caller, true) == nil
		if committed && s.numbers("t", 0) != 1 {
			t.Fatalf("seed %d: it committed without its record", seed)
		}
		if !committed {
			losses++
		}
	}
	if losses == 0 {
		t.Fatal("every transaction committed, so no power cut lost a record")
	}
}

func TestARemovedSyncIsCaught(t *testing.T) {
	for what, dropped := range map[string]func(name string) bool{
		"the journal":             func(name string) bool { return strings.HasSuffix(name, ".journal") },
		"segments":                func(name string) bool { return strings.HasSuffix(name, ".log") },
		"the checkpoint":          func(name string) bool { return name == "checkpoint.tmp" },
		"modules":                 func(name string) bool { return strings.HasSuffix(name, ".wasm.tmp") },
		"the data directory":      func(name string) bool { return name == "." },
		"the journal's directory": func(name string) bool { return name == "journal" },
		"the topics' directory":   func(name string) bool { return name == "topics" },
		"a topic's directory":     func(name string) bool { return strings.HasPrefix(name, "topics/") && !strings.Contains(name, ".") },
	} {
		t.Run(what, func(t *testing.T) {
			for seed := range uint64(20) {
				w := newWorld(seed, tally{})
				w.wrap, w.failsCalls = func(fs vfs.FS) vfs.FS { return syncless{fs, dropped} }, false
				if err := w.run(); err != nil {
					t.Log(err)
					return
				}
			}
			t.Error("no anomaly was found")
		})
	}
}

// syncless is a disk on which the syncs of some files and directories do nothing.
type syncless struct {
	vfs.FS
	dropped func(name string) bool
}

func (s syncless) SyncDir(dir string) error {
	if s.dropped(dir) {
		return nil
	}
	return s.FS.SyncDir(dir)
}

func (s syncless) Open(name string) (vfs.File, error)   { return s.open(s.FS.Open, name) }
func (s syncless) Create(name string) (vfs.File, error) { return s.open(s.FS.Create, name) }

func (s syncless) open(open func(string) (vfs.File, error), name string) (vfs.File, error) {
	file, err := open(name)
	if err == nil && s.dropped(name) {
		file = synclessFile{file}
	}
	return file, err
}

type synclessFile struct{ vfs.File }

func (synclessFile) Sync() error { return nil }

func logf(format string, args ...any) {
	if *trace {
		fmt.Printf(format+"\n", args...)
	}
}
