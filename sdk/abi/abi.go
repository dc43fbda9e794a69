// Package abi is version 1 of the interface between the broker and a plugin, as both sides of it use it.
// Plugin authors need only package sdk.
//
// A module exports its memory and two functions:
//
//	weir_v1_buffer(size: i32) -> i32                   room for requests, aligned to 8 bytes; it replaces the last
//	weir_v1_call(operation: i32, length: i32) -> i64   answers the request in that room: address<<32 | length
//
// Numbers are little-endian and nothing is padded. A bool is an i32, and bytes are an i32 length, or -1 for null,
// and then the content. A value is an i32 type and then an i64, an f64, a bool or bytes.
package abi

// The names of a module's exports and imports.
const (
	ExportBuffer = "weir_v1_buffer"
	ExportCall   = "weir_v1_call"
	ImportModule = "weir_v1"
)

// Operation says what a call asks.
type Operation uint32

// The operations, each with its request and its reply.
const (
	// Describe: nothing -> kind i32, derives key bool, wants homes bool, n i32, n * (name, doc bytes, default value).
	Describe Operation = iota
	// Configure: one value for each parameter, in the order described -> nothing, or the text of a refusal.
	Configure
	// Keys: n i32, n * (key, value, headers bytes) -> n * bytes.
	Keys
	// Place: partitions, previous, n i32, n * home i32, n * length i32, the keys end to end -> n * partition i32.
	Place
	// Flush: bytes, records, age, write bytes, write records, acks i64 -> sync within i64, wait, write behind bool.
	Flush
	// Retain: now, start, end, retention.ms, retention.bytes, free disk, total disk, s, g i64,
	// s * (base, end, bytes, created, newest i64), g * committed i64 -> start, cap i64.
	Retain
)

// Kind says which decision a plugin makes.
type Kind int32

// The kinds of plugin.
const (
	KindPartitioner Kind = iota + 1
	KindFlush
	KindRetention
)

// The types of value.
const (
	typeInt int32 = iota + 1
	typeFloat
	typeBool
	typeString
)

// Description is what a plugin says of itself.
type Description struct {
	Kind                   Kind
	DerivesKey, WantsHomes bool
	Params                 []Param
}

// Param declares one parameter. Its type is that of Default: int64, float64, bool or string.
type Param struct {
	Name, Doc string
	Default   any
}

// Find returns the index of the first parameter with that name, or -1.
func (d Description) Find(name string) int {
	for i, param := range d.Params {
		if param.Name == name {
			return i
		}
	}
	return -1
}

// Clamp narrows a partitioner's answer so that one which is out of range stays so.
func Clamp(answer int) int32 { return int32(max(min(answer, 1<<31-1), -1<<31)) }
