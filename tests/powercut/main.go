//go:build linux

// Command powercut stops a real ext4 file system under a busy broker, again and again, as a power cut would, and checks
// that nothing acknowledged is lost. It needs root, and touches only a loop device that it sets up itself.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"weir/core/journal"
	"weir/tests/harness/proc"
)

func main() {
	cuts := flag.Int("cuts", 200, "how many times to cut the power")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := run(ctx, *cuts)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "powercut:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, cuts int) (err error) {
	if os.Geteuid() != 0 {
		return errors.New("it needs root, to mount a scratch file system")
	}
	if err := proc.Need("mkfs.ext4", "losetup"); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "weir-powercut-")
	if err != nil {
		return err
	}
	isEvidence := false
	defer func() {
		if !isEvidence {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}()
	binary, err := proc.BuildWeir(ctx, dir, false)
	if err != nil {
		return err
	}
	disk, err := newScratch(ctx, filepath.Join(dir, "disk.img"), filepath.Join(dir, "data"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, disk.close(context.WithoutCancel(ctx))) }()
	server, err := proc.Weir{Binary: binary, Dir: dir}.Start(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	err = cutRepeatedly(ctx, disk, server, cuts)
	if isEvidence = err != nil && ctx.Err() == nil; isEvidence {
		return fmt.Errorf("%w\n%s keeps the disk, the broker's log, and the journal as the last cut left it", err, dir)
	}
	return err
}

func cutRepeatedly(ctx context.Context, disk *scratch, server *proc.Server, cuts int) error {
	l, err := newLedger(ctx, server.Addr)
	if err != nil {
		return err
	}
	for cut := 1; cut <= cuts; cut++ {
		if err := cutOnce(ctx, disk, server, l); err != nil {
			return fmt.Errorf("cut %d: %w", cut, err)
		}
		if cut%20 == 0 {
			fmt.Fprintf(os.Stderr, "%d cuts\n", cut)
		}
	}
	if err := l.checkAll(ctx); err != nil {
		return err
	}
	if err := server.Stop(); err != nil {
		return err
	}
	if output, err := proc.Command(ctx, filepath.Join(filepath.Dir(disk.image), "weir"), "data", "verify", "--data-dir", server.DataDir).CombinedOutput(); err != nil {
		return fmt.Errorf("weir data verify: %w\n%s", err, output)
	}
	fmt.Printf("%d cuts. Under `durable`, none of %d acknowledged records and %d commits was lost. Under `os`, %d of %d records were.\n",
		cuts, l.acknowledged[durable], l.commits, l.lost, l.acknowledged[lossy])
	if l.lost == 0 {
		return errors.New("the cuts cost `os` nothing either, so they prove nothing")
	}
	return nil
}

func cutOnce(ctx context.Context, disk *scratch, server *proc.Server, l *ledger) error {
	stop, err := l.startLoad(ctx)
	if err != nil {
		return err
	}
	time.Sleep(rand.N(200 * time.Millisecond))
	began := time.Now()
	err = disk.cutPower()
	// The broker outlives its disk for a moment, in which it must acknowledge nothing new under `durable`.
	time.Sleep(10 * time.Millisecond)
	server.Kill()
	if stop(); err != nil {
		return err
	}
	if err := disk.remount(); err != nil {
		return err
	}
	// Recovery overwrites a torn tail, which is the evidence if a record is lost.
	kept := filepath.Join(filepath.Dir(disk.image), journal.Dir)
	if err := errors.Join(os.RemoveAll(kept), os.CopyFS(kept, os.DirFS(filepath.Join(server.DataDir, journal.Dir)))); err != nil {
		return err
	}
	if err := server.Start(ctx); err != nil {
		return err
	}
	if err := l.checkNew(ctx); err != nil {
		return fmt.Errorf("%w; the cut began at %s", err, began.Format(time.StampMicro))
	}
	return nil
}
