package live

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/tests/harness"
	"weir/tests/harness/order"
	"weir/tests/harness/proc"
)

// Java compiles testdata/Live.java against Apache Kafka's own client.
func Java(t *testing.T) Client {
	t.Helper()
	kafka, err := proc.FetchKafka(t.Context())
	harness.Must(t, err)
	classes := t.TempDir()
	compile(t, "Live.java", "javac", "-proc:none", "-cp", kafka.Classpath, "-d", classes)
	kafka.Classpath += string(filepath.ListSeparator) + classes
	return program(func(ctx context.Context, args ...string) *exec.Cmd { return kafka.Tool(ctx, "Live", args...) }).client("java")
}

// Librdkafka compiles testdata/live.c against the machine's librdkafka.
func Librdkafka(t *testing.T) Client {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "live")
	compile(t, "live.c", "gcc", "-O2", "-Wall", "-pthread", "-lrdkafka", "-o", binary)
	return program(func(ctx context.Context, args ...string) *exec.Cmd { return proc.Command(ctx, binary, args...) }).client("librdkafka")
}

func compile(t *testing.T, source, compiler string, flags ...string) {
	t.Helper()
	harness.Must(t, proc.Need(compiler))
	root, err := proc.Root(t.Context())
	harness.Must(t, err)
	args := append([]string{filepath.Join(root, "tests", "live", "testdata", source)}, flags...)
	if output, err := proc.Command(t.Context(), compiler, args...).CombinedOutput(); err != nil {
		t.Fatalf("compiling %s (docs/testing.md says what to install): %v\n%s", source, err, output)
	}
}

// program is a client in another language. It runs until its input ends, and exits with 1 at any failure.
//
//	produce ADDR TOPIC REFRESH_MS BATCH    reads "KEY VALUE" lines, and prints each acknowledged record's partition
//	consume ADDR TOPIC GROUP RESET PULSE_MS PAUSE_EVERY PAUSE_MS    prints "PARTITION KEY VALUE" lines
//
// BATCH is "small" or "default", and RESET "earliest" or "latest".
type program func(ctx context.Context, args ...string) *exec.Cmd

func (p program) client(name string) Client {
	return Client{Name: name, produce: p.produce, consume: p.consume}
}

func millis(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

func (p program) produce(ctx context.Context, job producerJob) error {
	batch := "default"
	if job.backlog {
		batch = "small"
	}
	feed := func(input io.Writer) {
		lines := bufio.NewWriter(input)
		for records := range job.records {
			for _, record := range records {
				fmt.Fprintln(lines, record.Key, record.Value)
			}
			if lines.Flush() != nil {
				return // the program has ended, and says why
			}
		}
	}
	return converse(p(ctx, "produce", job.addr, job.topic, millis(job.refresh), batch), feed, func(line string) error {
		lane, err := strconv.ParseInt(line, 10, 32)
		job.acknowledged(int32(lane))
		return err
	})
}

func (p program) consume(ctx context.Context, job groupJob) error {
	reset := "earliest"
	if job.latest {
		reset = "latest"
	}
	// The members get some time to leave their group, and are then killed.
	running, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(proc.Patience, kill) })()
	cmd := p(running, "consume", job.addr, job.topic, job.group, reset, millis(job.pulse), strconv.Itoa(job.pauseEvery), millis(slowPause))
	return converse(cmd, func(io.Writer) { <-ctx.Done() }, func(line string) error {
		fields := strings.Split(line, " ")
		if len(fields) != 3 {
			return fmt.Errorf("not a record: %q", line)
		}
		partition, err := strconv.ParseInt(fields[0], 10, 32)
		job.each(int32(partition), order.Record{Key: fields[1], Value: fields[2]})
		return err
	})
}

// converse runs a program, whose input ends when feed returns, and passes on each line that it prints.
func converse(cmd *exec.Cmd, feed func(io.Writer), each func(line string) error) error {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	input, inputErr := cmd.StdinPipe()
	output, err := cmd.StdoutPipe()
	if err := errors.Join(inputErr, err); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer input.Close()
		feed(input)
	}()
	for lines := bufio.NewScanner(output); err == nil && lines.Scan(); {
		err = each(lines.Text())
	}
	if err != nil {
		_ = cmd.Process.Kill()
	}
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return nil
}
