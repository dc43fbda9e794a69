package kafka

import (
	"context"
	"math/bits"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// brokerBytesInFlight bounds the requests that all connections together hold in memory.
	// Those that fit a connection's own buffer are not counted, so that heartbeats never queue behind bulk data.
	brokerBytesInFlight = 256 << 20
	// Buffers come in powers of two between these sizes. A larger one is made to measure, and not kept.
	smallestClass = 8
	largestClass  = 24
)

// buffer holds one request.
type buffer struct {
	bytes  []byte
	charge int64 // its share of brokerBytesInFlight
}

// bufferPool lends request buffers, and makes readers wait while too many bytes are lent.
type bufferPool struct {
	classes [largestClass + 1]sync.Pool
	budget  *semaphore.Weighted
}

func newBufferPool() *bufferPool {
	return &bufferPool{budget: semaphore.NewWeighted(brokerBytesInFlight)}
}

func sizeClass(size int) int {
	return max(bits.Len(uint(size-1)), smallestClass)
}

// take returns a buffer of size bytes, which still hold whatever its last user left there.
func (p *bufferPool) take(ctx context.Context, size int) (*buffer, error) {
	var charge int64
	if size > inputBytes {
		charge = min(int64(size), brokerBytesInFlight)
		if err := p.budget.Acquire(ctx, charge); err != nil {
			return nil, err
		}
	}
	class := sizeClass(size)
	if class > largestClass {
		return &buffer{bytes: make([]byte, size), charge: charge}, nil
	}
	b, ok := p.classes[class].Get().(*buffer)
	if !ok {
		b = &buffer{bytes: make([]byte, 1<<class)}
	}
	b.bytes, b.charge = b.bytes[:size], charge
	return b, nil
}

func (p *bufferPool) giveBack(b *buffer) {
	if b.charge > 0 {
		p.budget.Release(b.charge)
	}
	if class := sizeClass(cap(b.bytes)); class <= largestClass {
		p.classes[class].Put(b)
	}
}
