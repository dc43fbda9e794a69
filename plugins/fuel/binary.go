package fuel

import (
	"encoding/binary"
	"fmt"
)

// reader walks WebAssembly's binary format. After its first error it is empty and returns zeros.
type reader struct {
	data []byte
	err  error
	// functions, if set, collects where the indexes of functions lie, counted from the end of data.
	functions *[]int
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	r.data = nil
}

func (r *reader) failShort() { r.fail("it is cut short or damaged") }

func (r *reader) take(length uint32) []byte {
	if uint64(length) > uint64(len(r.data)) {
		r.failShort()
		return nil
	}
	taken := r.data[:length:length]
	r.data = r.data[length:]
	return taken
}

func (r *reader) byte() byte {
	if taken := r.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

// number reads an unsigned LEB128 of up to 32 bits.
func (r *reader) number() uint32 {
	value, length := binary.Uvarint(r.data)
	if length <= 0 || length > 5 || value > 1<<32-1 {
		r.failShort()
		return 0
	}
	r.data = r.data[length:]
	return uint32(value)
}

// skipSigned passes over a signed LEB128.
func (r *reader) skipSigned() {
	for more := true; more; {
		more = r.byte() >= 0x80
	}
}

// sized reads bytes behind their length.
func (r *reader) sized() []byte { return r.take(r.number()) }

// each reads a vector's length, and calls item that often.
func (r *reader) each(item func()) (count uint32) {
	count = r.number()
	if uint64(count) > uint64(len(r.data)) {
		r.failShort()
	}
	for i := uint32(0); i < count && r.err == nil; i++ {
		item()
	}
	return count
}

// within has walk read all of data, and takes over its error.
func (r *reader) within(data []byte, walk func(*reader)) {
	if r.err != nil {
		return
	}
	inner := reader{data: data}
	walk(&inner)
	if len(inner.data) > 0 {
		inner.failShort()
	}
	if inner.err != nil {
		r.fail("%w", inner.err)
	}
}

func (r *reader) valueType() {
	switch kind := r.byte(); kind {
	case typeI32, typeI64, 0x7d, 0x7c, 0x70, 0x6f: // also f32, f64, funcref and externref
	default:
		r.fail("it uses the type 0x%02x, %s", kind, unsupported)
	}
}

const unsupported = "which plugins may not: build without SIMD, threads, exceptions, tail calls and GC types"

func appendNumber(data []byte, value uint32) []byte { return binary.AppendUvarint(data, uint64(value)) }

func appendSized(data, content []byte) []byte {
	return append(appendNumber(data, uint32(len(content))), content...)
}

func appendSigned(data []byte, value int64) []byte {
	for ; value < -64 || value > 63; value >>= 7 {
		data = append(data, byte(value)|0x80)
	}
	return append(data, byte(value)&0x7f)
}

// extend returns a vector with count more items at its end. A missing vector counts as empty.
func extend(vector []byte, count uint32, items []byte) []byte {
	r := reader{data: vector}
	extended := appendNumber(nil, r.number()+count)
	return append(append(extended, r.data...), items...)
}
