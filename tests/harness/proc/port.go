package proc

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"syscall"
)

// These lie below the range that the kernel gives to outgoing connections, so
// no client takes a broker's port while the broker is down.
const firstPort, portCount = 20000, 12000

// A port is a TCP port on loopback, claimed by holding the UDP port of the same
// number. Other test processes see the claim, and it ends with this process.
type port struct {
	addr  string
	claim net.PacketConn
}

func (p *port) release() { _ = p.claim.Close() }

// claimPort returns an address that stays the server's until it is closed.
func (s *Server) claimPort() (string, error) {
	for range 100 {
		number := firstPort + rand.IntN(portCount)
		addr := fmt.Sprintf("127.0.0.1:%d", number)
		claim, err := net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		p := &port{addr: addr, claim: claim}
		if !canBind(number) {
			p.release()
			continue
		}
		s.ports = append(s.ports, p)
		return addr, nil
	}
	return "", errors.New("found no free port on 127.0.0.1")
}

// canBind does not listen. A child that another goroutine is starting holds a copy of the socket for a moment, and a
// listener would keep the port from the server for that long.
func canBind(number int) bool {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	syscall.CloseOnExec(socket)
	defer func() { _ = syscall.Close(socket) }()
	return syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) == nil &&
		syscall.Bind(socket, &syscall.SockaddrInet4{Port: number, Addr: [4]byte{127, 0, 0, 1}}) == nil
}

// ClaimAddr returns a free address for a program that is not a broker, and the function that gives it up.
func ClaimAddr() (addr string, release func(), err error) {
	var holder Server
	addr, err = holder.claimPort()
	return addr, holder.Close, err
}
