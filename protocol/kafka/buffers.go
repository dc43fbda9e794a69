package kafka

import (
	"context"
	"math/bits"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"weir/core/log"
)

const (
	// Requests of up to ordinaryBytes share one budget and larger ones another, so that those never hold these up.
	ordinaryBytes  = 4 << 20
	ordinaryBudget = 256 << 20
	largeBudget    = 128 << 20
	// Buffers come in powers of two between these sizes. A larger one is made to measure, and not kept.
	smallestClass = 8
	largestClass  = 24
)

// buffer holds one request.
type buffer struct {
	bytes  []byte
	budget *semaphore.Weighted // nil if it is not counted
	charge int64
	// loan lets logs keep the bytes after the request is answered. They then count against the broker's buffer instead.
	loan log.Loan
}

// bufferPool lends request buffers, and makes readers wait while too many bytes are lent.
type bufferPool struct {
	classes         [largestClass + 1]sync.Pool
	ordinary, large *semaphore.Weighted
	// whileWaiting is called now and then by a reader that waits.
	whileWaiting func()
}

func newBufferPool(whileWaiting func()) *bufferPool {
	return &bufferPool{ordinary: semaphore.NewWeighted(ordinaryBudget), large: semaphore.NewWeighted(largeBudget), whileWaiting: whileWaiting}
}

func sizeClass(size int) int {
	return max(bits.Len(uint(size-1)), smallestClass)
}

// take returns a buffer of size bytes, which still hold whatever its last user left there.
func (p *bufferPool) take(ctx context.Context, size int, counted bool, beforeWaiting func()) (*buffer, error) {
	class, capacity := sizeClass(size), size
	if class <= largestClass {
		capacity = 1 << class
	}
	var budget *semaphore.Weighted
	charge := int64(min(capacity, largeBudget))
	if counted {
		if budget = p.ordinary; size > ordinaryBytes {
			budget = p.large
		}
		if !budget.TryAcquire(charge) {
			beforeWaiting()
			if err := p.await(ctx, budget, charge); err != nil {
				return nil, err
			}
		}
	}
	var b *buffer
	if class <= largestClass {
		b, _ = p.classes[class].Get().(*buffer)
	}
	if b == nil {
		b = p.newBuffer(capacity)
	}
	b.loan.Begin(capacity)
	b.bytes, b.budget, b.charge = b.bytes[:size], budget, charge
	return b, nil
}

func (p *bufferPool) newBuffer(capacity int) *buffer {
	b := &buffer{bytes: make([]byte, capacity)}
	b.loan.Return = func() {
		if class := sizeClass(capacity); class <= largestClass {
			p.classes[class].Put(b)
		}
	}
	return b
}

func (p *bufferPool) await(ctx context.Context, budget *semaphore.Weighted, charge int64) error {
	acquired := make(chan error)
	go func() { acquired <- budget.Acquire(ctx, charge) }()
	for ticks := time.Tick(paceCheck); ; {
		select {
		case err := <-acquired:
			return err
		case <-ticks:
			p.whileWaiting()
		}
	}
}

func (p *bufferPool) giveBack(b *buffer) {
	if b.budget != nil {
		b.budget.Release(b.charge)
	}
	b.loan.End()
}
