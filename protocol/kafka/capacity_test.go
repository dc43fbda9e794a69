package kafka

import (
	"log/slog"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/vfs"
	"weir/plugins"
)

func simulatedServer(t testing.TB, limits catalog.Limits) *Server {
	logger := slog.New(slog.DiscardHandler)
	b, err := broker.Open(broker.Options{
		FS: vfs.NewSim(1), Clock: clock.NewSim(time.Unix(1, 0)), Plugins: plugins.NewHost(plugins.Options{}), Logger: logger,
		Limits: limits, Tuning: broker.Tuning{Parallelism: 1},
	})
	if err != nil {
		t.Fatal(err)
	}
	return NewServer(b, logger)
}

func TestANewConnectionDisplacesOnlyAQuietOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limits := catalog.DefaultLimits()
		limits.MaxConnections = 2
		s := simulatedServer(t, limits)
		defer func() { _ = s.Shutdown(t.Context()) }() // only its context can fail it
		connect := func() net.Conn {
			client, served := net.Pipe()
			s.admit(served, endpoint{}, false)
			return client
		}
		expect := func(who string, client net.Conn, served bool) {
			t.Helper()
			_, err := client.Write(kmsg.NewRequestFormatter().AppendRequest(nil, &kmsg.ApiVersionsRequest{}, 1))
			if err == nil {
				_, err = client.Read(make([]byte, 4<<10))
			}
			if synctest.Wait(); (err == nil) != served {
				t.Fatalf("%s: the error is %v, but served should be %t", who, err, served)
			}
		}
		woken, quiet := connect(), connect()
		expect("the first", woken, true)
		expect("the second", quiet, true)
		time.Sleep(tick - time.Second)
		expect("a newcomer, while none has been quiet for long", connect(), false)
		time.Sleep(tick + 2*time.Second)
		expect("the first, after a quiet minute", woken, true)
		expect("a newcomer", connect(), true)
		expect("the one that stayed quiet", quiet, false)
		expect("a newcomer, with no quiet one left", connect(), false)
		expect("the one that woke", woken, true)
	})
}
