//go:build !linux

package kafka

import (
	"io"
	"net"
)

func streamOf(socket net.Conn) io.ReadWriter { return socket }
