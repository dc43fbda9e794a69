package kafka

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// quietSocket reads and writes a TCP socket without telling Go's scheduler of each system call. None of them blocks,
// and being told makes the scheduler wake its monitor and hand the processor from thread to thread.
type quietSocket struct {
	raw              syscall.RawConn
	reading, writing transfer
}

// transfer is one direction. Its callbacks are bound once, so that a call allocates nothing.
type transfer struct {
	name  string
	trap  uintptr
	await func(step func(socket uintptr) bool) error
	step  func(socket uintptr) bool

	bytes   []byte
	hurried bool // a socket that is not ready is an error
	moved   uintptr
	errno   syscall.Errno
}

// rawTCP returns nil unless socket is plain TCP.
func rawTCP(socket net.Conn) syscall.RawConn {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return nil
	}
	raw, _ := tcp.SyscallConn() // fails only for a connection that was never opened
	return raw
}

// streamOf returns the cheapest way to a socket's bytes. Its deadlines still hold.
func streamOf(socket net.Conn) io.ReadWriter {
	raw := rawTCP(socket)
	if raw == nil {
		return socket
	}
	s := &quietSocket{raw: raw}
	s.reading = transfer{name: "read", trap: unix.SYS_RECVFROM, await: raw.Read, step: s.reading.try}
	s.writing = transfer{name: "write", trap: unix.SYS_SENDTO, await: raw.Write, step: s.writing.try}
	return s
}

func (s *quietSocket) Read(into []byte) (int, error) {
	n, err := s.reading.move(into)
	if n == 0 && err == nil && len(into) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (s *quietSocket) Write(bytes []byte) (sent int, err error) {
	for sent < len(bytes) && err == nil {
		var n int
		n, err = s.writing.move(bytes[sent:])
		sent += n
	}
	return sent, err
}

func (s *quietSocket) offer(bytes []byte) int {
	s.writing.hurried = true
	sent, _ := s.writing.move(bytes)
	s.writing.hurried = false
	return sent
}

// unread is 0 for a socket that has failed, which the next read reports.
func (s *quietSocket) unread() int {
	var count uint32
	_ = s.raw.Control(func(socket uintptr) { count, _ = unix.IoctlGetUint32(int(socket), unix.SIOCINQ) })
	return int(count)
}

func (t *transfer) move(bytes []byte) (int, error) {
	t.bytes = bytes
	err := t.await(t.step)
	t.bytes = nil
	switch {
	case err != nil:
		return 0, err
	case t.errno != 0:
		return 0, os.NewSyscallError(t.name, t.errno)
	}
	return int(t.moved), nil
}

// try returns false to be called again when the socket is ready.
func (t *transfer) try(socket uintptr) (done bool) {
	for t.errno = unix.EINTR; t.errno == unix.EINTR; {
		t.moved, _, t.errno = unix.RawSyscall6(t.trap, socket, uintptr(unsafe.Pointer(unsafe.SliceData(t.bytes))), uintptr(len(t.bytes)), unix.MSG_NOSIGNAL, 0, 0)
	}
	return t.errno != unix.EAGAIN || t.hurried
}
