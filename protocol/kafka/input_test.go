package kafka

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/catalog"
)

// To the broker, a peer that has vanished is one of these.
func TestAPeerThatFallsSilentIsClosedInTheStatedTime(t *testing.T) {
	frame := kmsg.NewRequestFormatter().AppendRequest(nil, &kmsg.ApiVersionsRequest{}, 1)
	for name, test := range map[string]struct {
		sent        []byte
		least, most time.Duration
	}{
		"between requests":      {nil, 10 * time.Minute, 11 * time.Minute},
		"within a request":      {frame[:len(frame)-1], time.Minute, 90 * time.Second},
		"before taking a reply": {frame, time.Minute, 90 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := simulatedServer(t, catalog.DefaultLimits())
			client, served := net.Pipe()
			began := time.Now()
			s.admit(served, endpoint{}, false)
			if len(test.sent) > 0 {
				if _, err := client.Write(test.sent); err != nil {
					t.Fatal(err)
				}
			}
			s.serving.Wait()
			if took := time.Since(began); took < test.least || took > test.most {
				t.Errorf("silent %s, it is closed after %v", name, took)
			}
		})
	}
}
