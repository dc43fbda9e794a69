package kafka

// Produce and Fetch are decoded straight into the broker's own reused structs, and encoded straight from them.
// Every other API goes through kmsg.

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// maxMessageBytes bounds an error message, which may quote a client's input and must fit the protocol's strings.
	maxMessageBytes = 2000
	// A connection remembers this many topic names, of up to this length.
	maxNames     = 4096
	maxNameBytes = 255
)

// decoder reads fields in their classic or flexible form. After a failure it reads zeros, and Ok is false.
type decoder struct {
	kbin.Reader
	flexible bool
	// elements counts those of every array so far, and may not pass limit.
	elements, limit int
}

func newDecoder(source []byte, flexible bool) decoder {
	return decoder{Reader: kbin.Reader{Src: source}, flexible: flexible, limit: maxElements}
}

func (d *decoder) fail() { d.Span(-1) }

// length reads the length of an array or of bytes; null is -1.
func (d *decoder) length() int {
	if d.flexible {
		return int(d.Uvarint()) - 1
	}
	return int(d.Int32())
}

// count reads the length of an array whose elements take at least leastBytes each.
func (d *decoder) count(leastBytes int) int {
	count := d.length()
	if count >= 0 && count <= len(d.Src)/leastBytes {
		if d.elements += count; d.elements <= d.limit {
			return count
		}
	}
	d.fail()
	return 0
}

// finish returns why the request could not be read, if it could not.
func (d *decoder) finish(h header) error {
	switch {
	case d.elements > d.limit:
		return errTooMany(h.key, d.limit)
	case !d.Ok():
		return h.malformed()
	}
	return nil
}

// bytes returns a view of a field that may be null.
func (d *decoder) bytes() []byte {
	length := d.length()
	if length == -1 {
		return nil
	}
	return d.Span(length)
}

// text returns a view of a string that may be null.
func (d *decoder) text() []byte {
	if d.flexible {
		return d.bytes()
	}
	return d.Span(max(int(d.Int16()), 0))
}

// topic reads a topic's id or its name.
func (d *decoder) topic(byID bool, known *names) topicReference {
	if byID {
		return topicReference{id: d.Uuid()}
	}
	return topicReference{name: known.intern(d.text())}
}

func (d *decoder) skipTags() {
	if !d.flexible {
		return
	}
	for count := d.Uvarint(); count > 0 && d.Ok(); count-- {
		d.Uvarint()
		d.Span(int(d.Uvarint()))
	}
}

// resized returns a slice of count elements, which keep what they last held.
func resized[T any](slice []T, count int) []T {
	return slices.Grow(slice[:0], count)[:count]
}

// carve takes count more elements from a space that a request's topics share. If each place in the list of topics
// kept its own, all would grow in time to the size of the largest topic.
func carve[T any](space *[]T, count int) []T {
	from := len(*space)
	*space = slices.Grow(*space, count)[:from+count]
	return (*space)[from:]
}

// names turns the topic names that a connection keeps sending into strings without allocating each time.
type names map[string]string

func (n *names) intern(view []byte) string {
	if name, ok := (*n)[string(view)]; ok {
		return name
	}
	name := string(view)
	if *n == nil || len(*n) == maxNames {
		*n = names{}
	}
	if len(name) <= maxNameBytes {
		(*n)[name] = name
	}
	return name
}

// encoder appends one reply's fields in their classic or flexible form.
type encoder struct {
	bytes    []byte
	start    int // where in bytes the reply begins
	flexible bool
}

func (e *encoder) int16(value int16) { e.bytes = kbin.AppendInt16(e.bytes, value) }
func (e *encoder) int32(value int32) { e.bytes = kbin.AppendInt32(e.bytes, value) }
func (e *encoder) int64(value int64) { e.bytes = kbin.AppendInt64(e.bytes, value) }

// length appends the length of an array or of bytes; null is -1.
func (e *encoder) length(length int) {
	if e.flexible {
		e.bytes = kbin.AppendUvarint(e.bytes, uint32(length+1))
	} else {
		e.int32(int32(length))
	}
}

func (e *encoder) text(value string) { e.nullableText(&value) }

func (e *encoder) nullableText(value *string) {
	if e.flexible {
		e.bytes = kbin.AppendCompactNullableString(e.bytes, value)
	} else {
		e.bytes = kbin.AppendNullableString(e.bytes, value)
	}
}

func (e *encoder) noTags() {
	if e.flexible {
		e.bytes = append(e.bytes, 0)
	}
}

// errorText returns err as a reply's error message, which is null for no error.
func errorText(err error) *string {
	if err == nil {
		return nil
	}
	message := err.Error()
	if len(message) > maxMessageBytes {
		message = message[:maxMessageBytes] + "..."
	}
	return kmsg.StringPtr(strings.ToValidUTF8(message, "?"))
}
