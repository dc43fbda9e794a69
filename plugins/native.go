package plugins

import (
	"bytes"
	"time"

	"weir/core/policy"
	"weir/sdk"
	"weir/sdk/abi"
)

// nativeCode is a bundled policy, linked into the broker. It has nothing to free.
type nativeCode sdk.Setup

func nativeModule(name string, setup sdk.Setup) *module {
	return &module{name: name, description: sdk.Describe(setup), code: nativeCode(setup)}
}

func (nativeCode) close() {}

func (c nativeCode) configure(values sdk.Values) (runner, error) {
	configured, err := sdk.Configure(sdk.Setup(c), values)
	if err != nil {
		return nil, err
	}
	return &nativeRunner{configured}, nil
}

type nativeRunner struct{ policy sdk.Policy }

func (*nativeRunner) Close() {}

func (r *nativeRunner) Keys(records []policy.Record, keys [][]byte) error {
	key := r.policy.(sdk.Partitioner).Key
	for i, record := range records {
		keys[i] = bytes.Clone(key(sdk.Record(record)))
	}
	return nil
}

func (r *nativeRunner) Place(p *policy.Placement) error {
	place := r.policy.(sdk.Partitioner).Place
	for i, key := range p.Keys {
		p.Answers[i] = abi.Clamp(place(sdk.NewKey(key, int(p.Homes[i]), int(p.Partitions), int(p.Previous))))
	}
	return nil
}

func (r *nativeRunner) Decide(u policy.Unsynced) (policy.FlushPlan, error) {
	plan := r.policy.(sdk.Flush).Decide(sdk.Unsynced{
		Bytes: u.Bytes, Records: u.Records, Age: sdk.Duration(u.Age),
		WriteBytes: u.WriteBytes, WriteRecords: u.WriteRecords, Acks: u.Acks,
	})
	return policy.FlushPlan{SyncWithin: time.Duration(plan.SyncWithin), Wait: plan.Wait, WriteBehind: plan.WriteBehind}, nil
}

func (r *nativeRunner) Retain(p *policy.Partition) (policy.RetentionPlan, error) {
	segments := make([]sdk.Segment, len(p.Segments))
	for i, segment := range p.Segments {
		segments[i] = sdk.Segment(segment)
	}
	return policy.RetentionPlan(r.policy.(sdk.Retention).Retain(sdk.Partition{
		Now: p.Now, Start: p.Start, End: p.End, Segments: segments, Committed: p.Committed,
		RetentionMillis: p.RetentionMillis, RetentionBytes: p.RetentionBytes,
		FreeDiskBytes: p.FreeDiskBytes, TotalDiskBytes: p.TotalDiskBytes,
	})), nil
}
