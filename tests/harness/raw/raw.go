// Package raw is a Kafka connection that sends exactly the requests and versions that it is given.
package raw

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness/proc"
)

// Conn is one connection, with the client id "raw".
type Conn struct {
	net.Conn
	sent int32
}

// Dial connects to a broker.
func Dial(ctx context.Context, addr string) (*Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	return &Conn{Conn: conn}, err
}

// Send writes a request.
func (c *Conn) Send(request kmsg.Request) error {
	c.sent++
	if err := c.SetDeadline(time.Now().Add(proc.Patience)); err != nil {
		return err
	}
	_, err := c.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID("raw")).AppendRequest(nil, request, c.sent))
	return err
}

// Receive reads the reply to the request that was sent last.
func (c *Conn) Receive(request kmsg.Request) (kmsg.Response, error) {
	var header struct{ Size, Correlation int32 }
	if err := binary.Read(c, binary.BigEndian, &header); err != nil {
		return nil, err
	}
	if header.Correlation != c.sent {
		return nil, fmt.Errorf("got the reply to request %d, want that to %d", header.Correlation, c.sent)
	}
	body := make([]byte, header.Size-4)
	if _, err := io.ReadFull(c, body); err != nil {
		return nil, err
	}
	response := request.ResponseKind()
	if response.IsFlexible() && response.Key() != kmsg.ApiVersions.Int16() {
		body = body[1:] // the header's tags, of which there are none
	}
	return response, response.ReadFrom(body)
}

// Ask sends a request and reads its reply.
func (c *Conn) Ask(request kmsg.Request) (kmsg.Response, error) {
	if err := c.Send(request); err != nil {
		return nil, err
	}
	return c.Receive(request)
}
