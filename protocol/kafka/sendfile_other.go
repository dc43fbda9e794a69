//go:build !linux

package kafka

import (
	"errors"
	"net"
)

// directSender exists only on Linux. Elsewhere files are copied to the socket.
type directSender struct{}

func newDirectSender(net.Conn) *directSender { return nil }

func (*directSender) cork(bool) {}

func (*directSender) send(int, int64, int64) error { return errors.ErrUnsupported }
