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
		servePlace(&request, configured.(Partitioner).Place)
	case abi.Flush:
		serveFlush(&request, configured.(Flush).Decide)
	case abi.Retain:
		serveRetain(&request, configured.(Retention).Retain)
	}
	return uint64(address(reply))<<32 | uint64(len(reply))
}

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

func servePlace(request *abi.Reader, place func(Key) int) {
	header := view[int32](request, 3)
	partitions, previous, count := header[0], header[1], int(header[2])
	answers := view[int32](request, count) // each home gives way to its answer
	lengths := view[uint32](request, count)
	keys := text(request.Rest())
	for i, length := range lengths {
		answer := place(Key{keys[:length], answers[i], partitions, previous})
		answers[i] = abi.Clamp(answer)
		keys = keys[length:]
	}
	reply = append(reply, input[12:12+4*count]...)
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
