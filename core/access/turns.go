package access

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// refusalPause slows a client that keeps trying, as connection.failed.authentication.delay.ms does on Kafka.
const refusalPause = 100 * time.Millisecond

// PauseRefusal is the wait before a client is told that its login failed. It delays no other client.
func PauseRefusal(ctx context.Context) {
	select {
	case <-time.After(refusalPause):
	case <-ctx.Done():
	}
}

// turns rations the hashing of passwords, which any stranger can ask for. It gets half of the cores at most, and
// addresses take turns at them, so one that floods delays each other's login by a single hash.
type turns struct {
	cores *semaphore.Weighted

	mu    sync.Mutex
	lines map[string]*line // by address
}

// line is the logins from one address, in the order of their arrival.
type line struct {
	front  *semaphore.Weighted
	length int
}

func newTurns() *turns {
	return &turns{cores: semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2))), lines: map[string]*line{}}
}

// take runs work in its turn, unless ctx ends first.
func (t *turns) take(ctx context.Context, host string, work func()) error {
	l := t.lengthen(host, 1)
	defer t.lengthen(host, -1)
	for _, gate := range []*semaphore.Weighted{l.front, t.cores} {
		if err := gate.Acquire(ctx, 1); err != nil {
			return err
		}
		defer gate.Release(1)
	}
	work()
	return nil
}

func (t *turns) lengthen(host string, by int) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[host]
	if l == nil {
		l = &line{front: semaphore.NewWeighted(1)}
		t.lines[host] = l
	}
	if l.length += by; l.length == 0 {
		delete(t.lines, host)
	}
	return l
}
