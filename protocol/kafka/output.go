package kafka

import (
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"weir/core/log"
	"weir/core/vfs"
)

const (
	// writeTimeout is how long a peer may take over one piece of a reply.
	writeTimeout = time.Minute
	// The write deadline is moved at most this often, which spares most replies a timer operation.
	deadlineSlack = time.Second
	// keptOutputBytes is the largest reply buffer that a connection keeps for its next reply.
	keptOutputBytes = 128 << 10
	// copyBytes is how much of a file is read at a time where it cannot be sent as it is.
	copyBytes = 64 << 10
)

var copySpaces = sync.Pool{New: func() any { return new([copyBytes]byte) }}

// output writes a connection's replies.
type output struct {
	socket  net.Conn
	writer  io.Writer     // of socket
	offerer offerer       // writer again, if it is one
	direct  *directSender // nil if files must be copied
	pending []byte        // replies not yet sent

	deadlineSet time.Time
	vector      net.Buffers
	unsent      net.Buffers // what WriteTo consumes of vector; as a local it would be allocated each time
	extent      *log.Extent // the one being sent
	sendOpened  func(vfs.File) error
}

// offerer writes what its socket takes at once, and returns how much that was.
type offerer interface{ offer(bytes []byte) int }

// splice is stored records that go out between two bytes of a reply, without being copied into it.
type splice struct {
	at     int
	extent *log.Extent
}

func (s splice) inFile() bool { return s.extent.Bytes == nil }

func (o *output) open(socket net.Conn, writer io.Writer) {
	o.socket, o.writer, o.direct = socket, writer, newDirectSender(socket)
	o.offerer, _ = writer.(offerer)
	o.sendOpened = o.sendFile
}

func (o *output) extendDeadline() {
	if time.Since(o.deadlineSet) > deadlineSlack {
		o.deadlineSet = time.Now()
		_ = o.socket.SetWriteDeadline(o.deadlineSet.Add(writeTimeout)) // if the socket is closed, the write says so
	}
}

// flush sends the pending replies.
func (o *output) flush() error {
	if len(o.pending) == 0 {
		return nil
	}
	defer o.reset()
	o.extendDeadline()
	_, err := o.writer.Write(o.pending)
	return err
}

// offer sends what it can of the pending replies without blocking. The next flush sends the rest, or meets the error.
func (o *output) offer() {
	o.extendDeadline()
	sent := o.offerer.offer(o.pending)
	o.pending = o.pending[:copy(o.pending, o.pending[sent:])]
}

func (o *output) reset() {
	o.pending = o.pending[:0]
	if cap(o.pending) > keptOutputBytes {
		o.pending = nil
	}
}

// flushSpliced sends the pending reply with records spliced in. All that lies between two files goes in one writev.
func (o *output) flushSpliced(splices []splice) error {
	if len(splices) == 0 {
		return o.flush()
	}
	defer o.reset()
	sent, corked := 0, false
	for _, next := range splices {
		o.vector = append(o.vector, o.pending[sent:next.at])
		sent = next.at
		if !next.inFile() {
			o.vector = append(o.vector, next.extent.Bytes)
			continue
		}
		if !corked && o.direct != nil {
			corked = true
			o.direct.cork(true)
		}
		if err := o.sendVector(); err != nil {
			return err
		}
		o.extent = next.extent
		if err := next.extent.WithFile(o.sendOpened); err != nil {
			return fmt.Errorf("cannot send stored records: %w", err)
		}
	}
	if corked {
		defer o.direct.cork(false)
	}
	if sent < len(o.pending) {
		o.vector = append(o.vector, o.pending[sent:])
	}
	return o.sendVector()
}

func (o *output) sendVector() error {
	o.extendDeadline()
	o.unsent = o.vector
	_, err := o.unsent.WriteTo(o.socket)
	clear(o.vector)
	o.vector = o.vector[:0]
	return err
}

func (o *output) sendFile(file vfs.File) error {
	position, length := o.extent.Position, o.extent.Length
	o.extent = nil
	if descriptor, ok := file.Descriptor(); ok && o.direct != nil {
		return o.direct.send(descriptor, position, length)
	}
	space, _ := copySpaces.Get().(*[copyBytes]byte)
	defer copySpaces.Put(space)
	copied, err := io.CopyBuffer(o.writer, io.NewSectionReader(file, position, length), space[:])
	if err == nil && copied < length {
		return io.ErrUnexpectedEOF
	}
	return err
}
