// Package tiny assembles plugins of a few hundred bytes, which compile at once and can do what no compiler would.
// Instructions are strings of WebAssembly's binary format.
package tiny

import (
	"encoding/binary"

	"weir/sdk/abi"
)

// Where things are in a plugin's memory.
const (
	// LengthAt holds the length of the request.
	LengthAt  = 128
	TextAt    = 256
	ReplyAt   = 2048
	RequestAt = 8192
)

// Instructions that tests often need.
const (
	Forever = "\x03\x40\x0c\x00\x0b"
	Trap    = "\x00"
	// Recurse is for a plugin without imports.
	Recurse = "\x10\x02"
	// Hoard grows the memory until that fails, and then traps.
	Hoard = "\x03\x40\x41\x10\x40\x00\x41\x7f\x47\x0d\x00\x0b\x00"
	// GrowTable asks for 200,000 more elements, and traps if it gets none.
	GrowTable = "\xd0\x70\x41\xc0\x9a\x0c\xfc\x0f\x00\x41\x7f\x46\x04\x40\x00\x0b"
)

// locals declares 1,000 of type i32. With frames so large, Recurse runs out of stack before any clock is read.
const locals = "\x01\xe8\x07\x7f"

// Plugin is a module that runs Code for each decision, and then answers with what lies at ReplyAt.
type Plugin struct {
	Kind abi.Kind
	// Code has i32 locals.
	Code string
	// Text, if set, lies at TextAt, and the module imports log as function 0 and fail as function 1.
	Text string
	// Sections replace the module's own, by id.
	Sections map[byte]string
}

// Sized puts a length before content.
func Sized(content string) string {
	return string(binary.AppendUvarint(nil, uint64(len(content)))) + content
}

func signed(n int64) (encoded string) {
	for ; n < -64 || n > 63; n >>= 7 {
		encoded += string([]byte{byte(n) | 0x80})
	}
	return encoded + string([]byte{byte(n) & 0x7f})
}

// Int32 pushes an i32.
func Int32(n int) string { return "\x41" + signed(int64(n)) }

// Load pushes the i32 at an address.
func Load(address int) string { return Int32(address) + "\x28\x02\x00" }

// Store writes an i64 to an address.
func Store(address int, value int64) string {
	return Int32(address) + "\x42" + signed(value) + "\x37\x00\x00"
}

// When runs code if the i32 at an address has a value.
func When(address, value int, code string) string {
	return Load(address) + Int32(value) + "\x46\x04\x40" + code + "\x0b"
}

// Repeat runs code a number of times. It uses the first local, which must be 0.
func Repeat(times int, code string) string {
	return "\x03\x40" + code + "\x20\x00\x41\x01\x6a\x22\x00" + Int32(times) + "\x49\x0d\x00\x0b"
}

// ByLength is a partitioner's code that answers (length of the key + salt) % partitions.
func ByLength(salt int) string {
	count, slot := Load(RequestAt+8), "\x20\x00\x41\x04\x6c"
	length := count + "\x41\x04\x6c" + slot + "\x6a" + Int32(RequestAt+12) + "\x6a\x28\x02\x00"
	answer := length + Int32(salt) + "\x6a" + Load(RequestAt) + "\x70"
	return "\x03\x40" + slot + Int32(ReplyAt) + "\x6a" + answer + "\x36\x02\x00\x20\x00\x41\x01\x6a\x22\x00" + count + "\x49\x0d\x00\x0b"
}

// Bytes returns the module.
func (p Plugin) Bytes() []byte {
	own := map[byte]string{
		1:  "\x04\x60\x01\x7f\x01\x7f\x60\x02\x7f\x7f\x01\x7e\x60\x00\x00\x60\x02\x7f\x7f\x00",
		3:  "\x03\x00\x01\x02",
		4:  "\x01\x70\x00\x01",
		5:  "\x01\x00\x10",
		11: "\x02\x00\x41\x00\x0b" + Sized(string([]byte{byte(p.Kind)})) + "\x00" + Int32(TextAt) + "\x0b" + Sized(p.Text),
	}
	function := func(number byte) string { return string([]byte{number}) }
	if p.Text != "" {
		own[2] = "\x02" + Sized(abi.ImportModule) + Sized("log") + "\x00\x03" + Sized(abi.ImportModule) + Sized("fail") + "\x00\x03"
		function = func(number byte) string { return string([]byte{number + 2}) }
	}
	replyBytes := "\x42\x10"
	if p.Kind == abi.KindPartitioner {
		replyBytes = Load(RequestAt+8) + "\xad\x42\x04\x7e"
	}
	describe := "\x20\x00\x45\x04\x40\x42\x10\x0f\x0b"          // operation 0: the 16 bytes at address 0
	configure := "\x20\x00\x41\x01\x46\x04\x40\x42\x00\x0f\x0b" // operation 1: nothing
	decide := Int32(LengthAt) + "\x20\x01\x36\x02\x00\x10" + function(2) + "\x42" + signed(ReplyAt<<32) + replyBytes + "\x84"
	own[7] = "\x03" + Sized("memory") + "\x02\x00" + Sized(abi.ExportBuffer) + "\x00" + function(0) + Sized(abi.ExportCall) + "\x00" + function(1)
	own[10] = "\x03" + Sized("\x00"+Int32(RequestAt)+"\x0b") + Sized("\x00"+describe+configure+decide+"\x0b") + Sized(locals+p.Code+"\x0b")
	wasm := "\x00asm\x01\x00\x00\x00"
	for id := range byte(12) {
		if content := p.Sections[id]; content != "" {
			own[id] = content
		}
		if own[id] != "" {
			wasm += string(id) + Sized(own[id])
		}
	}
	return []byte(wasm)
}
