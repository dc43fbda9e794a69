package abi

import "math"

// Reader takes a request or a reply apart. Once it meets something malformed it returns zeros, and Done is false.
type Reader struct {
	data      []byte
	malformed bool
}

// NewReader reads data in place: the slices that it returns are parts of data.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Done reports whether everything was well formed and has been read.
func (r *Reader) Done() bool { return !r.malformed && len(r.data) == 0 }

// Take reads length bytes.
func (r *Reader) Take(length int) []byte {
	if uint(length) > uint(len(r.data)) {
		*r = Reader{malformed: true}
		return nil
	}
	taken := r.data[:length:length]
	r.data = r.data[length:]
	return taken
}

// Rest reads all that is left.
func (r *Reader) Rest() []byte { return r.Take(len(r.data)) }

// Int32 reads an i32.
func (r *Reader) Int32() int32 {
	b := r.Take(4)
	if len(b) < 4 {
		return 0
	}
	return int32(uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24)
}

// Int64 reads an i64.
func (r *Reader) Int64() int64 { return int64(uint32(r.Int32())) | int64(r.Int32())<<32 }

// Bool reads a bool.
func (r *Reader) Bool() bool { return r.Int32() != 0 }

// Bytes reads bytes behind their length. Null is nil.
func (r *Reader) Bytes() []byte {
	length := r.Int32()
	if length == -1 {
		return nil
	}
	return r.Take(int(length))
}

// Value reads an int64, a float64, a bool or a string behind its type.
func (r *Reader) Value() any {
	switch r.Int32() {
	case typeInt:
		return r.Int64()
	case typeFloat:
		return math.Float64frombits(uint64(r.Int64()))
	case typeBool:
		return r.Bool()
	case typeString:
		return string(r.Bytes())
	}
	*r = Reader{malformed: true}
	return nil
}

// Description reads the reply to Describe.
func (r *Reader) Description() Description {
	d := Description{Kind: Kind(r.Int32()), DerivesKey: r.Bool(), WantsHomes: r.Bool()}
	for count := r.Int32(); count > 0 && !r.malformed; count-- {
		d.Params = append(d.Params, Param{Name: string(r.Bytes()), Doc: string(r.Bytes()), Default: r.Value()})
	}
	return d
}
