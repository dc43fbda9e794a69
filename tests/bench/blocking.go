package main

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// blockingSocket waits in the kernel, and is unknown to Go's poller and scheduler. They would wake two or three threads for each
// reply, which takes longer than the broker does and so would be what a latency row times.
type blockingSocket struct {
	net.Conn // closed, but it still knows its addresses
	fd       int
	deadline time.Time
}

func dialBlocking(address string) (*connection, error) {
	polled, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	defer polled.Close()
	file, err := polled.(*net.TCPConn).File()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	tick := unix.Timeval{Sec: 1} // how often a wait looks at the deadline
	err = errors.Join(unix.SetNonblock(fd, false),
		unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &tick),
		unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &tick))
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return newConnection(&blockingSocket{Conn: polled, fd: fd}), nil
}

func (s *blockingSocket) Read(into []byte) (int, error) {
	n, err := s.move("read", unix.SYS_READ, into)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s *blockingSocket) Write(bytes []byte) (sent int, err error) {
	for sent < len(bytes) && err == nil {
		var n int
		n, err = s.move("write", unix.SYS_WRITE, bytes[sent:])
		sent += n
	}
	return sent, err
}

func (s *blockingSocket) move(name string, trap uintptr, bytes []byte) (int, error) {
	for {
		n, _, errno := unix.RawSyscall(trap, uintptr(s.fd), uintptr(unsafe.Pointer(unsafe.SliceData(bytes))), uintptr(len(bytes)))
		switch {
		case errno == 0:
			return int(n), nil
		case errno != unix.EINTR && errno != unix.EAGAIN:
			return 0, os.NewSyscallError(name, errno)
		case time.Now().After(s.deadline):
			return 0, os.ErrDeadlineExceeded
		}
	}
}

// sleepUnseen is to time.Sleep what blockingSocket is to a net.Conn. It yields first, so that the scheduler has no
// cause to interrupt what follows.
func sleepUnseen(duration time.Duration) {
	runtime.Gosched()
	left := unix.NsecToTimespec(duration.Nanoseconds())
	for errno := unix.EINTR; errno == unix.EINTR; {
		_, _, errno = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&left)), uintptr(unsafe.Pointer(&left)), 0)
	}
}

func (s *blockingSocket) SetDeadline(deadline time.Time) error {
	s.deadline = deadline
	return nil
}

func (s *blockingSocket) Close() error { return unix.Close(s.fd) }
