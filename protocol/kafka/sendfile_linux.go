package kafka

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// directSender has the kernel move file bytes to a socket. Its callbacks are bound once and take their arguments from
// its fields, so that a call allocates nothing.
type directSender struct {
	socket syscall.RawConn

	file          int
	position, end int64
	err           error
	pump          func(socket uintptr) bool

	corked  int
	setCork func(socket uintptr)
}

// newDirectSender returns nil unless socket is plain TCP.
func newDirectSender(socket net.Conn) *directSender {
	raw := rawTCP(socket)
	if raw == nil {
		return nil
	}
	if peer, ok := socket.RemoteAddr().(*net.TCPAddr); ok && peer.IP.IsLoopback() {
		// No network lies between, and where BBR is the default, its pacing timers more than double the cost of sending.
		_ = raw.Control(func(socket uintptr) {
			_ = unix.SetsockoptString(int(socket), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
		})
	}
	d := &directSender{socket: raw}
	d.pump = d.sendUntilFull
	d.setCork = func(socket uintptr) { _ = unix.SetsockoptInt(int(socket), unix.IPPROTO_TCP, unix.TCP_CORK, d.corked) }
	return d
}

// cork holds back partly filled packets, so that a partition's header does not travel alone.
// It can fail only on a dead socket, which the next read or write reports.
func (d *directSender) cork(on bool) {
	d.corked = 0
	if on {
		d.corked = 1
	}
	_ = d.socket.Control(d.setCork)
}

// send gives sendfile a position of its own, because readers share the file's descriptor.
func (d *directSender) send(file int, position, length int64) error {
	d.file, d.position, d.end, d.err = file, position, position+length, nil
	if err := d.socket.Write(d.pump); err != nil {
		return err
	}
	return d.err
}

// sendUntilFull returns false to be called again when the socket has room.
func (d *directSender) sendUntilFull(socket uintptr) (done bool) {
	for d.position < d.end && d.err == nil {
		sent, err := unix.Sendfile(int(socket), d.file, &d.position, int(d.end-d.position))
		switch {
		case errors.Is(err, unix.EAGAIN):
			return false
		case errors.Is(err, unix.EINTR):
		case err != nil:
			d.err = os.NewSyscallError("sendfile", err)
		case sent == 0:
			d.err = io.ErrUnexpectedEOF
		}
	}
	return true
}
