package limits

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/batch"
	"weir/protocol/admin"
	"weir/tests/harness"
	"weir/tests/harness/proc"
	"weir/tests/harness/raw"
)

func awaitClosed(t *testing.T, conn *raw.Conn) {
	t.Helper()
	harness.Must(t, conn.SetDeadline(time.Now().Add(proc.Patience)))
	if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection is still open")
	}
}

func TestSilentConnectionsTakeNoOnesPlaceAndNoDescriptorsFromFiles(t *testing.T) {
	t.Parallel()
	const descriptors = 256
	b := harness.StartWith(t, harness.Options{OpenFiles: descriptors})
	b.CreateTopic("t", 100)
	regular, firstSilent := harness.Dial(t, b.Addr), harness.Dial(t, b.Addr)
	harness.Ask[*kmsg.ApiVersionsResponse](t, regular, &kmsg.ApiVersionsRequest{})
	for range descriptors {
		harness.Dial(t, b.Addr)
		harness.Dial(t, b.Admin)
	}
	awaitClosed(t, firstSilent)
	batches := make([][]byte, 100)
	for i := range batches {
		batches[i] = zeros(batch.None, -1, 1, 200<<10)
	}
	for _, conn := range []*raw.Conn{harness.Dial(t, b.Addr), regular} {
		for _, outcome := range harness.Ask[*kmsg.ProduceResponse](t, conn, produce("t", batches...)).Topics[0].Partitions {
			wantCode(t, outcome.ErrorCode, nil)
		}
	}
	harness.Must(t, admin.Client{Addr: b.Admin}.Ready(t.Context()))
}

func TestATableFullOfActiveConnectionsRefusesUntilOneLeaves(t *testing.T) {
	t.Parallel()
	b := startWith(t, "max.connections = 3")
	var active []*raw.Conn
	admit := func() bool {
		conn := harness.Dial(t, b.Addr)
		_, err := conn.Ask(&kmsg.ApiVersionsRequest{})
		if err == nil {
			active = append(active, conn)
		}
		return err == nil
	}
	for range 3 {
		harness.Eventually(t, "a connection is served", admit)
	}
	if admit() {
		t.Fatal("a fourth connection was served")
	}
	b.AwaitLog("max.connections is reached")
	harness.Must(t, active[0].Close())
	harness.Eventually(t, "a connection takes the free place", admit)
}

// Without the pace, the budget would come back after a minute and a half, and the log would name another cause.
func TestStalledRequestsGiveUpTheirBuffers(t *testing.T) {
	t.Parallel()
	b := harness.StartWith(t, harness.Options{Plain: true})
	b.CreateTopic("t", 1, "max.message.bytes=100MiB")
	start := kmsg.NewRequestFormatter().AppendRequest(nil, produce("t", make([]byte, 8<<10)), 1)
	for claimed, clients := range map[uint32]int{100 << 20: 1, 4<<20 - 4: 64} {
		binary.BigEndian.PutUint32(start, claimed)
		for range clients {
			_, err := harness.Dial(t, b.Addr).Write(start)
			harness.Must(t, err)
		}
	}
	conn := harness.Dial(t, b.Addr)
	for size, laggards := range map[int]string{100 << 10: "ordinary", 30 << 20: "large"} {
		request := produce("t", zeros(batch.None, -1, 1, size))
		harness.Eventually(t, "the "+laggards+" requests that stall are dropped", func() bool {
			wantCode(t, produceCode(t, conn, request), nil)
			return strings.Contains(b.Log(), "too slow to send its request")
		})
	}
}
