package harness

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness/proc"
	"weir/tests/harness/raw"
)

// Dial returns a connection that never retries, and is closed when the test ends.
func Dial(t testing.TB, addr string) *raw.Conn {
	t.Helper()
	conn, err := raw.Dial(t.Context(), addr)
	Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	Must(t, conn.SetDeadline(time.Now().Add(proc.Patience)))
	return conn
}

// Ask returns the reply to a request, and ends the test if none comes.
func Ask[Response kmsg.Response](t testing.TB, conn *raw.Conn, request kmsg.Request) Response {
	t.Helper()
	response, err := conn.Ask(request)
	Must(t, err)
	return response.(Response)
}
