// Command bench runs Weir beside Apache Kafka and prints a Markdown table of how they compare.
// It needs Linux. docs/speed.md gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"weir/tests/harness/proc"
)

func main() {
	// The generator shares the machine with the broker. With more threads, Go's scheduler would spin on its cores.
	runtime.GOMAXPROCS(max(1, runtime.NumCPU()/2))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		progress("bench: %v", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	if o.chartPath != "" {
		return reportResults(o.chartPath, o.results)
	}
	hardware, err := describeHardware()
	if err != nil {
		return fmt.Errorf("the benchmark needs Linux: %w", err)
	}
	dir, err := makeFolders(ctx, o)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{options: o}
	if b.launcher, err = newLauncher(ctx, dir, o.brokers); err != nil {
		return err
	}
	if o.growth {
		return b.reportGrowth(ctx, hardware, args)
	}
	if len(o.homes) > 0 {
		return b.reportHomes(ctx, hardware, args)
	}
	if len(o.wasmFlush) > 0 {
		return b.reportFlush(ctx, hardware, args)
	}
	if len(o.cores) > 0 {
		return b.reportCores(ctx, hardware, args)
	}

	b.result = report{Hardware: hardware, Kafka: proc.KafkaVersion, Arguments: args}
	b.measureWorkloads(ctx)
	b.measureSizes(ctx)
	fmt.Print(b.result.markdown())
	err = b.save()
	for _, r := range b.result.Rows {
		if r.Failure != "" {
			err = errors.Join(err, fmt.Errorf("%s failed", r.Name))
		}
	}
	return errors.Join(err, ctx.Err())
}

// makeFolders returns a new folder for the brokers' data. It is not under /tmp, which may be held in memory.
func makeFolders(ctx context.Context, o options) (string, error) {
	if o.profileDir != "" {
		if err := os.MkdirAll(o.profileDir, 0o750); err != nil {
			return "", err
		}
	}
	if o.dir == "" {
		root, err := proc.Root(ctx)
		if err != nil {
			return "", err
		}
		o.dir = filepath.Join(root, ".cache")
	}
	parent, err := filepath.Abs(o.dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(parent, 0o750); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "bench-")
}

// keep shows and saves a row as soon as it has ended, so that nothing that happens later can lose it.
func (b *bench) keep(r row, failure error) {
	r.conclude(failure)
	b.result.Rows = append(b.result.Rows, r)
	progress("%s", r.line())
	if err := b.save(); err != nil {
		progress("%v", err)
	}
}

func (b *bench) save() error {
	if b.jsonPath == "" {
		return nil
	}
	return writeJSON(b.jsonPath, b.result)
}

// measureWorkloads goes on after a workload fails, so that the time spent on the others is not lost.
func (b *bench) measureWorkloads(ctx context.Context) {
	defer b.discardKafka()
	for _, w := range allWorkloads() {
		if !slices.Contains(b.only, w.name) || ctx.Err() != nil {
			continue
		}
		w.shape = w.shape.overriddenBy(b.changes)
		r, err := b.compare(ctx, w)
		if err != nil {
			progress("%s failed: %v", w.name, err)
		}
		b.keep(r, err)
		if err != nil || w.leavesKafkaBusy { // a Kafka that has died, or stays busy, would fail the later rows too
			b.discardKafka()
		}
	}
}

func (b *bench) measureSizes(ctx context.Context) {
	for _, pair := range sizePairs {
		both := pair.rows()
		if !slices.ContainsFunc(both[:], b.wants) || ctx.Err() != nil {
			continue
		}
		var err error
		for _, name := range b.brokers {
			syscall.Sync()
			err = errors.Join(err, pair.measure(b, ctx, name, &both))
		}
		if err != nil {
			progress("%s and %s failed: %v", both[0].Name, both[1].Name, err)
		}
		for _, r := range both {
			if b.wants(r) {
				b.keep(r, err)
			}
		}
	}
}
