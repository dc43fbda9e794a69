package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness/proc"
)

const (
	clientID = "bench"
	noTags   = 0
	// replyHeaderBytes is a correlation id and no tags: every request here has a flexible version.
	replyHeaderBytes = 5
	maxReplyBytes    = 256 << 20
)

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID))

// connection is a raw socket to a broker. Replies come in order, so correlation ids are not used.
type connection struct {
	net.Conn
	reader  *bufio.Reader
	request []byte
	reply   []byte
}

func dial(address string) (*connection, error) {
	socket, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return newConnection(socket), nil
}

func newConnection(socket net.Conn) *connection {
	return &connection{Conn: socket, reader: bufio.NewReaderSize(socket, 32<<10)}
}

// expectDoneBy makes the connection fail, and not hang, if the broker is still silent long after end.
func (c *connection) expectDoneBy(end time.Time) error {
	return c.SetDeadline(end.Add(proc.Patience))
}

// readReply returns the next reply's body, which is valid until the next call.
func (c *connection) readReply() ([]byte, error) {
	prefix, err := c.reader.Peek(4)
	if err != nil {
		return nil, fmt.Errorf("reading a reply: %w", err)
	}
	size := int(binary.BigEndian.Uint32(prefix))
	if size < replyHeaderBytes || size > maxReplyBytes {
		return nil, fmt.Errorf("a reply claims to be %d bytes long", size)
	}
	c.reply = slices.Grow(c.reply[:0], 4+size)[:4+size]
	if _, err := io.ReadFull(c.reader, c.reply); err != nil {
		return nil, fmt.Errorf("reading a reply: %w", err)
	}
	return c.reply[4+replyHeaderBytes:], nil
}

func (c *connection) send(request kmsg.Request) error {
	if err := c.expectDoneBy(time.Now()); err != nil {
		return err
	}
	c.request = formatter.AppendRequest(c.request[:0], request, 0)
	_, err := c.Write(c.request)
	return err
}

// receive decodes the reply to request. Record bytes in it are valid until the connection's next reply.
func receive[Response kmsg.Response](c *connection, request kmsg.Request) (Response, error) {
	response := request.ResponseKind().(Response)
	body, err := c.readReply()
	if err != nil {
		return response, err
	}
	return response, response.ReadFrom(body)
}

func call[Response kmsg.Response](c *connection, request kmsg.Request) (Response, error) {
	if err := c.send(request); err != nil {
		var none Response
		return none, err
	}
	return receive[Response](c, request)
}

// refusal is the error for a code in a reply, or nil for code 0.
func refusal(code int16, message *string) error {
	err := kerr.ErrorForCode(code)
	if err != nil && message != nil {
		return fmt.Errorf("%w (%s)", err, *message)
	}
	return err
}

// retry calls attempt again for as long as the broker answers that it is not ready yet.
func retry(attempt func() error) error {
	for deadline := time.Now().Add(proc.Patience); ; time.Sleep(20 * time.Millisecond) {
		if err := attempt(); !kerr.IsRetriable(err) || time.Now().After(deadline) {
			return err
		}
	}
}
