package sdk

import (
	"unsafe"

	"weir/sdk/abi"
)

// A guest is one instance with one thread and one set of parameters, so its state may be global.
var (
	registered Setup
	configured Policy
	input      []byte
	reply      abi.Writer
)

func register(setup Setup) {
	if registered != nil {
		panic("sdk: a module can register only one policy")
	}
	registered = setup
}

func address(data []byte) uint32 { return uint32(uintptr(unsafe.Pointer(unsafe.SliceData(data)))) }

//go:wasmexport weir_v1_buffer
func buffer(size uint32) uint32 {
	words := make([]uint64, size/8+1) // words, for their alignment
	input = unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size)
	return address(input)
}

//go:wasmexport weir_v1_call
func call(operation, length uint32) uint64 {
	reply = reply[:0]
	request := abi.NewReader(input[:length])
	switch abi.Operation(operation) {
	case abi.Describe:
		serveDescribe()
	case abi.Configure:
		serveConfigure(&request)
	case abi.Keys:
		serveKeys(&request, configured.(Partitioner).Key)
	case abi.Place:
		return locate(servePlace(&request, configured.(Partitioner).Place))
	case abi.Flush:
		serveFlush(&request, configured.(Flush).Decide)
	case abi.Retain:
		serveRetain(&request, configured.(Retention).Retain)
	}
	return locate(reply)
}

func locate(data []byte) uint64 { return uint64(address(data))<<32 | uint64(len(data)) }

func serveDescribe() {
	if registered == nil {
		panic("sdk: no policy is registered: call sdk.Register from init, because main never runs")
	}
	reply.Description(Describe(registered))
}

func serveConfigure(request *abi.Reader) {
	values := Values{}
	for _, param := range Describe(registered).Params {
		values[param.Name] = request.Value()
	}
	var err error
	if configured, err = Configure(registered, values); err != nil {
		reply = append(reply, err.Error()...)
	}
}

func serveKeys(request *abi.Reader, key func(Record) []byte) {
	for range request.Int32() {
		reply.Bytes(key(Record{Key: request.Bytes(), Value: request.Bytes(), Headers: request.Bytes()}))
	}
}

// view takes count values from the request where they lie. WebAssembly is little-endian, as the ABI is.
func view[T any](request *abi.Reader, count int) []T {
	if count == 0 {
		return nil
	}
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(&request.Take(count * int(unsafe.Sizeof(value)))[0])), count)
}

// servePlace answers where the request lies: each home gives way to its key's partition.
func servePlace(request *abi.Reader, place func(Key) int) []byte {
	header := view[int32](request, 3)
	count := int(header[2])
	answers := input[12 : 12+4*count]
	placeEach(view[int32](request, count), view[uint32](request, count), text(request.Rest()), header[0], header[1], place)
	return answers
}

// placeEach is a small function of its own, because in Go's WebAssembly a loop's turn carries all of its function's
// variables through a jump table.
//
//go:noinline
func placeEach(answers []int32, lengths []uint32, keys string, partitions, previous int32, place func(Key) int) {
	answers = answers[:len(lengths)] // spares each turn a bounds check
	for i, length := range lengths {
		key := keys[:length]
		keys = keys[length:]
		answers[i] = abi.Clamp(place(Key{key, answers[i], partitions, previous}))
	}
}

func serveFlush(request *abi.Reader, decide func(Unsynced) FlushPlan) {
	n := view[int64](request, 6)
	plan := decide(Unsynced{
		Bytes: n[0], Records: n[1], Age: Duration(n[2]), WriteBytes: n[3], WriteRecords: n[4], Acks: int16(n[5]),
	})
	reply.Int64(int64(plan.SyncWithin))
	reply.Bool(plan.Wait)
	reply.Bool(plan.WriteBehind)
}

func serveRetain(request *abi.Reader, retain func(Partition) RetentionPlan) {
	n := view[int64](request, 9)
	plan := retain(Partition{
		Now: n[0], Start: n[1], End: n[2], RetentionMillis: n[3], RetentionBytes: n[4],
		FreeDiskBytes: n[5], TotalDiskBytes: n[6],
		Segments: view[Segment](request, int(n[7])), Committed: view[int64](request, int(n[8])),
	})
	reply.Int64(plan.Start)
	reply.Int64(plan.CapBytes)
}
