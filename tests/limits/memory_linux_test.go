package limits

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"weir/core/batch"
	"weir/tests/harness"
	"weir/tests/harness/proc"
	"weir/tests/harness/raw"
)

func peakMiB(t *testing.T, pid int) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	harness.Must(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var peakKiB int
	_, err = fmt.Sscan(line, &peakKiB)
	harness.Must(t, err)
	return peakKiB >> 10
}

func checkPeak(t *testing.T, b *harness.Broker, capMiB int) {
	t.Helper()
	peak := peakMiB(t, b.PID())
	if t.Logf("the peak was %d MiB", peak); peak > capMiB {
		t.Errorf("that is over the cap of %d MiB", capMiB)
	}
}

// together has clients send one request at the same time, and returns the replies.
func together(t *testing.T, addr string, clients int, request kmsg.Request) []kmsg.Response {
	t.Helper()
	var all errgroup.Group
	replies := make([]kmsg.Response, clients)
	for i := range replies {
		conn := harness.Dial(t, addr)
		all.Go(func() (err error) {
			replies[i], err = conn.Ask(request)
			return err
		})
	}
	harness.Must(t, all.Wait())
	return replies
}

func TestConcurrentBatchesThatExpandStayUnderACap(t *testing.T) {
	for name, c := range map[string]struct {
		settings []string
		records  []byte
		clients  int
	}{
		"17 MiB from a few KiB": {nil, zeros(batch.Zstd, -1, 17, 1<<20), 24},
		"routed tiny records":   {[]string{"partitioner=sticky"}, zeros(batch.Zstd, -1, 140_000, 0), 16},
	} {
		t.Run(name, func(t *testing.T) {
			b := harness.StartWith(t, harness.Options{Plain: true})
			b.CreateTopic("t", 2, c.settings...)
			for _, reply := range together(t, b.Addr, c.clients, produce("t", c.records)) {
				wantCode(t, reply.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode, nil)
			}
			checkPeak(t, b, 400)
		})
	}
}

func TestABatchPastTheDecompressedLimitIsRefused(t *testing.T) {
	b := harness.StartWith(t, harness.Options{Plain: true})
	b.CreateTopic("t", 1)
	// A gzip stream does not state its size, so the broker finds out only by decompressing it.
	bomb := rewritten(zeros(batch.Gzip, -1, 1, 1<<20), func(b *kmsg.RecordBatch) { b.Records = bytes.Repeat(b.Records, 257) })
	for _, reply := range together(t, b.Addr, 4, produce("t", bomb)) {
		wantCode(t, reply.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode, kerr.MessageTooLarge)
	}
	checkPeak(t, b, 1600)
}

func TestOverloadWaitsForBuffers(t *testing.T) {
	b := harness.StartWith(t, harness.Options{Plain: true})
	// The topic is missing, so that a gigabyte goes through memory but not to the disk.
	request := produce("t", make([]byte, 30<<20))
	frame := kmsg.NewRequestFormatter().AppendRequest(nil, request, 0)
	var all errgroup.Group
	send := func() error {
		conn, err := raw.Dial(t.Context(), b.Addr)
		if err != nil {
			return err
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(proc.Patience)) // if it fails, so does the write
		if _, err := conn.Write(frame); err != nil {
			return err
		}
		_, err = conn.Receive(request)
		return err
	}
	// A frozen machine makes the clients that hold buffers too slow, and the broker rightly drops them. They send again.
	const paceGrace, tries = 3 * time.Second, 4
	var dropped atomic.Bool
	for range 32 {
		all.Go(func() (err error) {
			for range tries {
				began := time.Now()
				if err = send(); err == nil || time.Since(began) < paceGrace {
					break
				}
				dropped.Store(true)
			}
			return err
		})
	}
	if harness.Must(t, all.Wait()); dropped.Load() {
		b.AwaitLog("too slow to send its request")
	}
	checkPeak(t, b, 512)
}

func TestConsumersThatDoNotReadHoldFewCopies(t *testing.T) {
	b := harness.StartWith(t, harness.Options{Plain: true})
	b.CreateTopic("t", 1)
	wantCode(t, produceCode(t, harness.Dial(t, b.Addr), produce("t", zeros(batch.None, -1, 1, 15<<10))), nil)
	request := fetch("t", 1)
	request.Topics[0].Partitions = slices.Repeat(request.Topics[0].Partitions, 2000) // 30 MiB of copies
	for range 40 {
		conn := harness.Dial(t, b.Addr)
		harness.Must(t, conn.Send(request))
		_, err := conn.Read(make([]byte, 1))
		harness.Must(t, err)
	}
	if got := harness.Ask[*kmsg.FetchResponse](t, harness.Dial(t, b.Addr), request).Topics[0].Partitions[0]; len(got.RecordBatches) == 0 {
		t.Error("the next consumer got nothing")
	}
	checkPeak(t, b, 400)
}
