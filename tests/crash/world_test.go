package crash

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"weir/core/broker"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/tests/harness/dice"
)

const steps = 120

// world is one broker's lives on one disk, and what its clients have been told.
type world struct {
	model
	random     dice.Dice
	tally      tally
	tuning     broker.Tuning
	wrap       func(vfs.FS) vfs.FS
	failsCalls bool
	anomaly    error

	disk   *vfs.Sim
	clock  *clock.Sim
	server *server // nil during recovery
	// fuse counts the calls to the disk until the next mishap. It is negative if none is planned.
	fuse int
	// next is what a crash has left for the next life.
	next *vfs.Sim
	// troubled is set by a crash or a failed call, and excuses errors until the next life. After a failed sync, the
	// broker must stop.
	troubled, mustStop bool
	// interruptible is set while a request may arrive in the middle of a sync.
	interruptible bool
}

func newWorld(seed uint64, total tally) *world {
	w := &world{
		random: dice.New(seed, 2), tally: total, wrap: func(fs vfs.FS) vfs.FS { return fs }, failsCalls: true,
		disk: vfs.NewSim(seed), clock: clock.NewSim(epoch), fuse: -1,
	}
	w.tuning = broker.Tuning{
		JournalFileBytes: 1 << 10 << w.random.IntN(5), CheckpointBytes: 2 << 10 << w.random.IntN(6), BufferBytes: 256 << w.random.IntN(8),
		DirectBytes: 80 << w.random.IntN(4), DurableDirectBytes: 80 << w.random.IntN(5), LentBytes: 40 << (seed % 4),
		Random: rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}),
	}
	w.chooseTopics()
	return w
}

// report keeps the first anomaly.
func (w *world) report(err error) { w.anomaly = cmp.Or(w.anomaly, err) }

// ok reports whether a call succeeded. Only a crash or a failed call to the disk excuses an error.
func (w *world) ok(err error) bool {
	if err != nil && (!w.troubled || errors.Is(err, errServedDamage)) {
		w.report(fmt.Errorf("unexpected error: %w", err))
	}
	return err == nil
}

func (w *world) run() error {
	w.boot()
	for i := 0; i < steps && w.anomaly == nil; i++ {
		w.step()
		if w.mustStop && w.server.Err() == nil {
			w.report(errors.New("the broker went on after a failed sync"))
		}
		if lines := w.server.log.lines; len(lines) > 0 && !w.troubled {
			w.report(fmt.Errorf("the broker logged: %s", lines[0]))
		}
		// A broker whose call has failed lives on for a while, in which it might acknowledge what it should not.
		if w.next != nil || (w.troubled && w.random.Chance(1, 4)) || i == steps-1 {
			w.restart()
		}
	}
	return w.anomaly
}

// vitalFile matches the files whose failed sync may have cost acknowledged records.
var vitalFile = regexp.MustCompile(`\.journal$|-\d{20}\.log$`)

var rewrittenSegment = regexp.MustCompile(`-\d{20}-\d+\.log$`)

var changesDisk = []vfs.Op{vfs.OpWrite, vfs.OpSync, vfs.OpSyncDir, vfs.OpSyncAll, vfs.OpRename, vfs.OpRemove, vfs.OpTruncate}

// intercept comes before each call to the disk.
func (w *world) intercept(op vfs.Op, name string) error {
	if w.anomaly != nil {
		return nil
	}
	logf("    %s %s", op, name)
	w.ripen()
	if op == vfs.OpSync && rewrittenSegment.MatchString(name) {
		w.tally["compactions"]++
	}
	if slices.Contains(changesDisk, op) {
		w.checkCrashBefore(op, name)
	}
	if op == vfs.OpSync && w.interruptible && !strings.HasPrefix(name, "homes") && w.random.Chance(1, 4) {
		w.interruptible = false
		dice.Pick(w.random, w.topics...).send(w)
		w.interruptible = true
	}
	if w.fuse--; w.fuse != -1 || w.next != nil {
		return nil
	}
	if w.troubled = true; !w.failsCalls || w.random.Chance(1, 2) {
		w.crash()
		return nil
	}
	logf("that call fails")
	w.tally["failed calls"]++
	w.mustStop = op == vfs.OpSync && vitalFile.MatchString(name)
	return dice.Pick(w.random, syscall.EIO, syscall.ENOSPC)
}

// checkCrashBefore recovers from a copy of the disk, as a kill or a power cut would leave it now.
func (w *world) checkCrashBefore(op vfs.Op, name string) {
	w.tally[crashPoints]++
	if w.server == nil {
		w.tally["points in recovery"]++
	}
	disk, how, cut := w.disk.Fork(), "kill", w.random.Chance(3, 4)
	if cut {
		disk, how = disk.PowerCut(), "power cut"
	}
	if err := w.auditDisk(disk, cut || w.powerWasCut); err != nil {
		w.report(fmt.Errorf("after a %s before %s %s: %w", how, op, name, err))
	}
}

func (w *world) auditDisk(disk *vfs.Sim, powerWasCut bool) error {
	// No crash leaves anything that counts as damage.
	if len(w.records) > 0 && w.random.Chance(1, 10) {
		report, err := broker.Verify(disk)
		if i := slices.IndexFunc(report.Findings, func(f *broker.Finding) bool { return !f.Harmless }); i >= 0 {
			err = errors.New(report.Findings[i].Problem)
		}
		if err != nil {
			return fmt.Errorf("verifying: %w", err)
		}
	}
	s, err := open(disk, clock.NewSim(w.clock.Now()), w.tuning)
	if err == nil {
		_, err = w.audit(s, powerWasCut, w.random.Chance(1, 2))
	}
	return err
}

func (w *world) crash() {
	w.ripen()
	if w.troubled = true; w.random.Chance(1, 2) {
		logf("power cut")
		w.tally["power cuts"]++
		w.next, w.powerWasCut = w.disk.PowerCut(), true
	} else {
		logf("kill")
		w.tally["kills"]++
		w.next = w.disk.Kill()
	}
}

func (w *world) planMishap() { w.fuse = w.random.IntN(1 << w.random.IntN(7)) }

func (w *world) restart() {
	if w.next == nil {
		w.crash()
	}
	w.boot()
}

// boot starts brokers until one has come through recovery, and takes what that one has for the truth.
func (w *world) boot() {
	w.server, w.interruptible = nil, false
	for w.anomaly == nil {
		if w.next != nil {
			w.disk, w.clock = w.next, clock.NewSim(w.clock.Now().Add(time.Second))
		}
		if w.next, w.troubled, w.mustStop, w.fuse = nil, false, false, -1; w.random.Chance(1, 3) {
			w.planMishap()
		}
		logf("start")
		w.disk.Intercept(w.intercept)
		s, err := open(w.wrap(w.disk), w.clock, w.tuning)
		if w.ok(err) && w.mustStop {
			w.report(errors.New("the broker started after a failed sync"))
		}
		if err == nil && !w.troubled {
			w.disk.Intercept(nil)
			found, err := w.audit(s, w.powerWasCut, w.random.Chance(1, 2))
			if w.server, w.fuse = s, -1; w.ok(err) {
				w.adopt(found)
			}
			w.disk.Intercept(w.intercept)
			w.interruptible = true
			return
		}
		if w.next == nil {
			w.crash()
		}
	}
	w.server = &server{log: &complaints{}}
}
