// Command demo shows what Weir is for: a topic that grows without losing key order.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"weir/tests/harness/proc"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// run builds and starts a broker, tells the story, and leaves nothing behind.
func run(ctx context.Context, out io.Writer, serveArgs ...string) error {
	dir, err := os.MkdirTemp("", "weir-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Fprintln(out, "Building Weir and starting it on a temporary directory...")
	binary, err := proc.BuildWeir(ctx, dir, false)
	if err != nil {
		return err
	}
	broker, err := proc.Weir{Binary: binary, Dir: dir, Args: serveArgs}.Start(ctx)
	if err != nil {
		return err
	}
	defer broker.Close()
	ctx, cancel := context.WithTimeout(ctx, proc.Patience)
	defer cancel()
	return errors.Join(tell(ctx, out, broker.Addr), broker.Stop())
}
