package kafka

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"
)

const (
	// inputBytes is the size of a connection's own buffer. A request that fits it takes one read.
	inputBytes = 4 << 10

	// The read deadline is not moved for each request. It fires once a tick, and the ticks are counted.
	tick         = 30 * time.Second
	quietTicks   = 2 // the first may come at once, so it takes two to show a whole tick of silence
	stalledTicks = 3
	idleTimeout  = 10 * time.Minute
	idleTicks    = int(idleTimeout/tick) + 1
)

var (
	errIdle    = errors.New("the connection was idle")
	errStalled = errors.New("a request began, but its rest did not come within a minute")
)

// input reads a connection's bytes.
type input struct {
	socket   net.Conn
	reader   io.Reader // of socket
	stopping context.Context
	onQuiet  func() // called when a whole tick has passed without a request
	// onShortage is called before a wait for a buffer.
	onShortage func()
	inspector  inspector // reader again, if it is one
	pace       pace      // of the request being read into a counted buffer

	space      [inputBytes]byte
	start, end int // the unread part of space
}

func (in *input) buffered() int { return in.end - in.start }

// has reports whether so many bytes can be read without waiting. It needs an inspector.
func (in *input) has(count int) bool {
	return in.buffered() >= count || in.buffered()+in.inspector.unread() >= count
}

// awaitRequest waits for the first byte of a request.
func (in *input) awaitRequest() error {
	if in.buffered() > 0 {
		return nil
	}
	in.start, in.end = 0, 0
	for ticks := 1; ; ticks++ {
		n, err := in.readUntilTick(in.space[:])
		in.end = n
		switch {
		case n > 0 || err != nil:
			return err
		case ticks == quietTicks:
			in.onQuiet()
		case ticks == idleTicks:
			return errIdle
		}
	}
}

// peek returns the next few bytes, valid until the next call, and leaves them unread.
func (in *input) peek(count int) ([]byte, error) {
	if in.buffered() < count {
		in.start, in.end = 0, copy(in.space[:], in.space[in.start:in.end])
		n, err := in.readAtLeast(in.space[in.end:], count-in.end)
		in.end += n
		if err != nil {
			return nil, err
		}
	}
	return in.space[in.start : in.start+count], nil
}

// take returns the next size bytes in a buffer from the pool.
func (in *input) take(pool *bufferPool, size int, counted bool) (*buffer, error) {
	if size > ordinaryBytes {
		// A bare claim gets no buffer.
		if _, err := in.peek(inputBytes); err != nil {
			return nil, err
		}
	}
	b, err := pool.take(in.stopping, size, counted, in.onShortage)
	if err != nil {
		return nil, err
	}
	if counted {
		in.pace.begin(0)
		defer in.pace.end()
	}
	if err := in.fill(b.bytes); err != nil {
		pool.giveBack(b)
		return nil, err
	}
	return b, nil
}

// fill reads all of into, straight from the socket once the buffered bytes are used up.
// It borrows into's spare capacity to fetch the start of the next request in the same read.
func (in *input) fill(into []byte) error {
	copied := copy(into, in.space[in.start:in.end])
	in.start += copied
	missing := len(into) - copied
	if missing == 0 {
		return nil
	}
	rest := into[copied:min(cap(into), len(into)+inputBytes)]
	n, err := in.readAtLeast(rest, missing)
	if err != nil {
		return err
	}
	in.start, in.end = 0, copy(in.space[:], rest[missing:n])
	return nil
}

// readAtLeast reads more of a request that has begun.
func (in *input) readAtLeast(into []byte, least int) (int, error) {
	total, ticks := 0, 0
	for total < least {
		n, err := in.readUntilTick(into[total:])
		total += n
		in.pace.advance(n)
		if n == 0 {
			ticks++
		}
		switch {
		case errors.Is(err, io.EOF):
			return total, io.ErrUnexpectedEOF
		case err != nil:
			return total, err
		case ticks == stalledTicks:
			return total, errStalled
		}
	}
	return total, nil
}

// readUntilTick reads once. It returns 0 and no error if a tick came first.
func (in *input) readUntilTick(into []byte) (int, error) {
	n, err := in.reader.Read(into)
	switch {
	case n > 0:
		return n, nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return 0, in.armTick()
	}
	return 0, err
}

// armTick looks for a shutdown after it has set the deadline, so that it cannot undo an interrupt unseen.
func (in *input) armTick() error {
	if err := in.socket.SetReadDeadline(time.Now().Add(tick)); err != nil {
		return err
	}
	return in.stopping.Err()
}

// interrupt wakes the reader, so that it sees the shutdown. Any goroutine may call it.
func (in *input) interrupt() {
	_ = in.socket.SetReadDeadline(time.Now()) // fails only if the socket is closed, which wakes the reader too
}
