package access

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/semaphore"
)

func TestAFloodDelaysAnotherAddressByOneHash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hashing := newTurns()
		hashing.cores = semaphore.NewWeighted(1)
		hosts := append(slices.Repeat([]string{"flood"}, 20), "user")
		served := make(chan string, len(hosts))
		start := time.Now()
		for _, host := range hosts {
			go func() {
				_ = hashing.take(t.Context(), host, func() { time.Sleep(time.Second) })
				served <- host
			}()
			synctest.Wait()
		}
		gone, leave := context.WithTimeout(t.Context(), time.Millisecond)
		defer leave()
		if err := hashing.take(gone, "late", func() { t.Error("a client that has gone costs a hash") }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a client that has gone gets %v", err)
		}
		for turn := range hosts {
			if host := <-served; (host == "user") != (turn == 1) {
				t.Errorf("turn %d goes to %s", turn, host)
			}
		}
		if took := time.Since(start); took != 21*time.Second || len(hashing.lines) > 0 {
			t.Errorf("21 hashes of a second took %v on one core, and left %d lines", took, len(hashing.lines))
		}
	})
}
