package dryrun

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/policy"
)

const (
	// firstPatience is the wait for the first records, which may have to come from a cold disk.
	firstPatience = 30 * time.Second
	// quietPatience ends a read that gets nothing more, as when the last offsets hold no records.
	quietPatience = 3 * time.Second
)

func encodeHeaders(headers [][2][]byte) []byte {
	encoded := kbin.AppendVarint(nil, int32(len(headers)))
	for _, header := range headers {
		encoded = kbin.AppendVarintBytes(kbin.AppendVarintBytes(encoded, header[0]), header[1])
	}
	return encoded
}

// ReadTopic reads about limit of a topic's latest records, from each partition by its share. It joins no group and
// changes nothing, and works on Apache Kafka too. The client must keep control records, and consume nothing yet.
func ReadTopic(ctx context.Context, client *kgo.Client, name string, limit int) (Sample, error) {
	admin := kadm.NewClient(client)
	sample := Sample{Source: "topic " + name}
	from, until, err := latest(ctx, admin, name, limit)
	if err == nil {
		sample.Topic, err = describe(ctx, admin, name, int32(len(until)))
	}
	if err == nil {
		sample.Records, err = read(ctx, client, name, from, until)
	}
	if err == nil && len(sample.Records) == 0 {
		err = errors.New("it holds no records: leave out --topic to use generated ones")
	}
	if err != nil {
		return Sample{}, fmt.Errorf("reading topic %s: %w", name, err)
	}
	return sample, nil
}

// latest returns where to start reading the partitions that hold anything, and where every partition ends.
func latest(ctx context.Context, admin *kadm.Client, name string, limit int) (from map[int32]kgo.Offset, until map[int32]int64, err error) {
	starts, err := admin.ListStartOffsets(ctx, name)
	if err = errors.Join(err, starts.Error()); err != nil {
		return nil, nil, err
	}
	ends, err := admin.ListEndOffsets(ctx, name)
	if err = errors.Join(err, ends.Error()); err != nil {
		return nil, nil, err
	}
	var total int64
	for partition, end := range ends[name] {
		total += end.Offset - starts[name][partition].Offset
	}
	from, until = map[int32]kgo.Offset{}, map[int32]int64{}
	for partition, end := range ends[name] {
		until[partition] = end.Offset
		if held := end.Offset - starts[name][partition].Offset; held > 0 {
			share := int64(float64(held) * min(float64(limit)/float64(total), 1))
			from[partition] = kgo.NewOffset().At(end.Offset - max(share, 1))
		}
	}
	return from, until, nil
}

func describe(ctx context.Context, admin *kadm.Client, name string, partitions int32) (*Topic, error) {
	topic := &Topic{Partitions: partitions, RetentionMillis: -1, RetentionBytes: -1}
	described, err := admin.DescribeTopicConfigs(ctx, name)
	if err != nil {
		return nil, err
	}
	wanted := map[string]*int64{"retention.ms": &topic.RetentionMillis, "retention.bytes": &topic.RetentionBytes}
	for _, resource := range described {
		for _, config := range resource.Configs {
			if number, err := strconv.ParseInt(config.MaybeValue(), 10, 64); err == nil && wanted[config.Key] != nil {
				*wanted[config.Key] = number
			}
		}
	}
	groups, err := admin.ListGroups(ctx)
	if err != nil {
		return nil, err
	}
	fetched := admin.FetchManyOffsets(ctx, groups.Groups()...)
	for _, group := range slices.Sorted(maps.Keys(fetched)) {
		committed := map[int32]int64{}
		for partition, offset := range fetched[group].Fetched[name] {
			committed[partition] = offset.At
		}
		if len(committed) > 0 {
			topic.Committed = append(topic.Committed, committed)
		}
	}
	return topic, nil
}

func read(ctx context.Context, client *kgo.Client, name string, from map[int32]kgo.Offset, until map[int32]int64) (records []Record, err error) {
	unread, size := maps.Clone(from), int64(0)
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{name: from})
	for len(unread) > 0 && size < maxSampleBytes {
		patience := quietPatience
		if len(records) == 0 {
			patience = firstPatience
		}
		pollCtx, cancel := context.WithTimeout(ctx, patience)
		fetches := client.PollFetches(pollCtx)
		cancel()
		if err := fetches.Err(); errors.Is(err, context.DeadlineExceeded) && len(records) > 0 {
			break
		} else if err != nil {
			return nil, err
		}
		for r := range fetches.RecordsAll() {
			if r.Offset >= until[r.Partition]-1 {
				delete(unread, r.Partition)
			}
			if r.Offset < until[r.Partition] && !r.Attrs.IsControl() {
				records = append(records, recordOf(r))
				size += records[len(records)-1].size()
			}
		}
	}
	return records, nil
}

func recordOf(r *kgo.Record) Record {
	var headers [][2][]byte
	for _, header := range r.Headers {
		headers = append(headers, [2][]byte{[]byte(header.Key), header.Value})
	}
	return Record{
		Record:    policy.Record{Key: r.Key, Value: r.Value, Headers: encodeHeaders(headers)},
		Partition: r.Partition, Offset: r.Offset, Time: r.Timestamp.UnixMilli(),
	}
}
