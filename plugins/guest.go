package plugins

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"weir/core/policy"
	"weir/sdk/abi"
)

// maxDerivedExcess is how many bytes the keys of one call may have beyond those of the records that they come from.
const maxDerivedExcess = 256 << 10

// guest is the runner of a WASM plugin: the host's side of the ABI.
type guest struct {
	pool    *pool
	release func()
}

func (g *guest) Close() { g.release() }

// callLength returns how many of count items go into the next call: at least one.
func callLength(count int, size func(i int) int) int {
	count = min(count, maxCallItems)
	for i, total := 0, 0; i < count; i++ {
		if total += size(i); total > maxCallBytes {
			return max(i, 1)
		}
	}
	return count
}

func finished(reply *abi.Reader) error {
	if !reply.Done() {
		return errMalformed
	}
	return nil
}

func (g *guest) Keys(records []policy.Record, keys [][]byte) error {
	for len(records) > 0 {
		n := callLength(len(records), func(i int) int {
			return len(records[i].Key) + len(records[i].Value) + len(records[i].Headers)
		})
		if err := g.pool.use(func(in *instance) error { return in.keys(records[:n], keys[:n]) }); err != nil {
			return err
		}
		records, keys = records[n:], keys[n:]
	}
	return nil
}

func (in *instance) keys(records []policy.Record, keys [][]byte) error {
	in.request.Int32(int32(len(records)))
	for _, record := range records {
		in.request.Bytes(record.Key)
		in.request.Bytes(record.Value)
		in.request.Bytes(record.Headers)
	}
	view, err := in.ask(abi.Keys, fuelFor(len(records), len(in.request)))
	if err != nil {
		return err
	}
	derived := view.Rest()
	if len(derived) > len(in.request)+maxDerivedExcess {
		return fmt.Errorf("made %d bytes of keys from %d bytes of records, which is too many", len(derived), len(in.request))
	}
	reply := abi.NewReader(bytes.Clone(derived))
	for i := range keys {
		keys[i] = reply.Bytes()
	}
	return finished(&reply)
}

func (g *guest) Place(p *policy.Placement) error {
	for from := 0; from < len(p.Keys); {
		to := from + callLength(len(p.Keys)-from, func(i int) int { return len(p.Keys[from+i]) })
		if err := g.pool.use(func(in *instance) error { return in.place(p, from, to) }); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// place is the hot path of a routed topic, so it works on whole arrays, not through abi.Writer and abi.Reader.
func (in *instance) place(p *policy.Placement, from, to int) error {
	keys, answers := p.Keys[from:to], p.Answers[from:to]
	in.request.Int32(p.Partitions)
	in.request.Int32(p.Previous)
	in.request.Int32(int32(len(keys)))
	homesAt, lengthsAt, keysAt := len(in.request), len(in.request)+4*len(keys), len(in.request)+8*len(keys)
	request := slices.Grow(in.request, 8*len(keys))[:keysAt]
	for i, home := range p.Homes[from:to] {
		binary.LittleEndian.PutUint32(request[homesAt+4*i:], uint32(home))
		binary.LittleEndian.PutUint32(request[lengthsAt+4*i:], uint32(len(keys[i])))
		request = append(request, keys[i]...)
	}
	in.request = request
	reply, err := in.ask(abi.Place, fuelFor(len(keys), len(request)))
	if err != nil {
		return err
	}
	placed := reply.Rest()
	if len(placed) != 4*len(answers) {
		return errMalformed
	}
	for i := range answers {
		answers[i] = int32(binary.LittleEndian.Uint32(placed[4*i:]))
	}
	return nil
}

func (in *instance) writeNumbers(numbers ...int64) {
	for _, number := range numbers {
		in.request.Int64(number)
	}
}

func (g *guest) Decide(u policy.Unsynced) (plan policy.FlushPlan, err error) {
	err = g.pool.use(func(in *instance) error {
		in.writeNumbers(u.Bytes, u.Records, int64(u.Age), u.WriteBytes, u.WriteRecords, int64(u.Acks))
		reply, err := in.ask(abi.Flush, baseFuel)
		if err != nil {
			return err
		}
		plan = policy.FlushPlan{SyncWithin: time.Duration(reply.Int64()), Wait: reply.Bool(), WriteBehind: reply.Bool()}
		return finished(&reply)
	})
	return plan, err
}

func (g *guest) Retain(p *policy.Partition) (plan policy.RetentionPlan, err error) {
	err = g.pool.use(func(in *instance) error {
		in.writeNumbers(p.Now, p.Start, p.End, p.RetentionMillis, p.RetentionBytes, p.FreeDiskBytes, p.TotalDiskBytes,
			int64(len(p.Segments)), int64(len(p.Committed)))
		for _, segment := range p.Segments {
			in.writeNumbers(segment.Base, segment.End, segment.Bytes, segment.Created, segment.Newest)
		}
		in.writeNumbers(p.Committed...)
		reply, err := in.ask(abi.Retain, fuelFor(len(p.Segments)+len(p.Committed), len(in.request)))
		if err != nil {
			return err
		}
		plan = policy.RetentionPlan{Start: reply.Int64(), CapBytes: reply.Int64()}
		return finished(&reply)
	})
	return plan, err
}
