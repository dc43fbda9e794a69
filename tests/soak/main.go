// Soak keeps a broker under a light load through kills, topic changes and hot swaps. It fails if a record is lost or
// out of order, or if memory, descriptors or goroutines grow during the broker's last life. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"time"

	"weir/protocol/admin"
	"weir/tests/harness/proc"
)

type options struct {
	length, pause time.Duration
	seed          uint64
}

func main() {
	var o options
	flag.DurationVar(&o.length, "length", 30*time.Minute, "how long the load runs; kills and growth stop halfway")
	flag.DurationVar(&o.pause, "pause", 0, "the mean time between disturbances (default: a 300th of the length, and 1s at least)")
	flag.Uint64Var(&o.seed, "seed", 1, "chooses the disturbances and their times")
	flag.Parse()
	if o.pause <= 0 {
		o.pause = max(o.length/300, time.Second)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "soak failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	dir, err := os.MkdirTemp("", "weir-soak-")
	if err != nil {
		return err
	}
	binary, err := proc.BuildWeir(ctx, dir, false)
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	server, err := proc.Weir{Binary: binary, Dir: dir, Env: []string{runtimeTraces(o.length / 60)}}.Start(ctx)
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	defer server.Close()
	s := &soak{options: o, server: server, admin: admin.Client{Addr: server.Admin}, random: rand.New(rand.NewPCG(o.seed, 0))}
	if err := s.run(ctx); err != nil {
		return fmt.Errorf("%w\nThe broker's log and data are in %s", err, dir)
	}
	fmt.Println("\nNothing was lost or out of order, and memory, descriptors and goroutines are flat.")
	return errors.Join(server.Stop(), os.RemoveAll(dir))
}
