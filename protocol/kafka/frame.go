package kafka

// A request:  size int32 | API key int16 | version int16 | correlation id int32 | client id | tags* | body
// A reply:    size int32 | correlation id int32 | tags* | body
//
// * only in flexible versions, and never in the reply to ApiVersions.

import (
	"encoding/binary"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	sizeBytes      = 4
	minHeaderBytes = 10
	// maxControlBytes bounds every request but Produce. Decoding makes these many times larger, and none has use for more.
	maxControlBytes = 8 << 20
	// maxClientIDBytes is how much of a client id counts. It is kept with members, producers and listed offsets.
	maxClientIDBytes = 1 << 10
)

// header is what a reply must know of its request.
type header struct {
	key         kmsg.Key
	version     int16
	flexible    bool
	correlation int32
}

// request is one frame. Its handler must give the buffer back, after which body is invalid.
type request struct {
	header
	body   []byte
	buffer *buffer
}

// peekFrame judges the next frame by its first bytes, before any memory is spent on it.
func (c *conn) peekFrame() (h header, size int, err error) {
	start, err := c.in.peek(sizeBytes)
	if err != nil {
		return h, 0, err
	}
	size = int(int32(binary.BigEndian.Uint32(start)))
	if size < minHeaderBytes || size > c.server.maxRequestBytes {
		return h, 0, fmt.Errorf("a request claims %d bytes, but must have %d to %d: either it is too large, or the client does not speak plain Kafka",
			size, minHeaderBytes, c.server.maxRequestBytes)
	}
	if start, err = c.in.peek(sizeBytes + minHeaderBytes); err != nil {
		return h, 0, err
	}
	fields := kbin.Reader{Src: start[sizeBytes:]}
	h = header{key: kmsg.Key(fields.Int16()), version: fields.Int16(), correlation: fields.Int32()}
	if h.flexible, err = c.server.apis.check(h.key, h.version); err != nil {
		return h, 0, err
	}
	if c.login != nil {
		return h, size, c.screenStranger(h, size)
	}
	if h.key != kmsg.Produce && size > maxControlBytes {
		return h, 0, fmt.Errorf("a %s request has %d bytes, past the limit of %d: split it", h.key.Name(), size, maxControlBytes)
	}
	return h, size, nil
}

// readFrame reads the frame that peekFrame judged, and tells the session its client id.
func (c *conn) readFrame(h header, size int, counted bool) (request, error) {
	b, err := c.in.take(c.server.buffers, sizeBytes+size, counted)
	if err != nil {
		return request{}, err
	}
	d := newDecoder(b.bytes[sizeBytes+minHeaderBytes-2:], h.flexible)
	clientID := d.Span(max(int(d.Int16()), 0)) // never in compact form
	d.skipTags()
	if !d.Ok() {
		c.server.buffers.giveBack(b)
		return request{}, h.malformed()
	}
	if clientID = clientID[:min(len(clientID), maxClientIDBytes)]; c.session.ClientID != string(clientID) {
		c.session.ClientID = string(clientID)
	}
	return request{header: h, body: d.Src, buffer: b}, nil
}

func (h header) malformed() error {
	return fmt.Errorf("a %s v%d request is malformed: its fields do not fit its bytes", h.key.Name(), h.version)
}

// beginReply appends a reply's header. endReply fills in its size.
func (h header) beginReply(dst []byte) encoder {
	e := encoder{bytes: dst, start: len(dst), flexible: h.flexible}
	e.int32(0)
	e.int32(h.correlation)
	if h.key != kmsg.ApiVersions {
		e.noTags()
	}
	return e
}

// endReply returns the bytes so far. spliced is how many more go out between them.
func (e *encoder) endReply(spliced int64) []byte {
	binary.BigEndian.PutUint32(e.bytes[e.start:], uint32(int64(len(e.bytes)-e.start-sizeBytes)+spliced))
	return e.bytes
}
