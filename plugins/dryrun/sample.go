package dryrun

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"weir/core/policy"
	"weir/sdk"
)

const (
	// MaxRecords is the most that a sample may be asked to hold, and maxSampleBytes where it ends in any case.
	MaxRecords     = 5_000_000
	maxSampleBytes = 512 << 20
	maxLineBytes   = 16 << 20

	generatedTenants = 1000
)

// Generate makes records with keys of their own. Each has a tenant, both as a header and as a field of its JSON value.
func Generate(count int) Sample {
	sample := Sample{Source: "generated input", Generated: true, Records: make([]Record, count)}
	for i := range sample.Records {
		tenant := fmt.Appendf(nil, "tenant-%d", i%generatedTenants)
		record := sdk.Record{Key: fmt.Appendf(nil, "key-%d", i), Value: fmt.Appendf(nil, `{"id":%d,"tenant":"%s"}`, i, tenant)}
		sample.Records[i] = Record{Record: policy.Record(record.WithHeader("tenant", tenant)), Offset: int64(i)}
	}
	return sample
}

// ReadLines reads up to limit records, one a line, and dates them a millisecond apart. An empty key is a null one.
//
//	KEY [tab VALUE [tab HEADER=VALUE]...]
func ReadLines(input io.Reader, source string, limit int) (Sample, error) {
	sample, size := Sample{Source: source}, int64(0)
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, maxLineBytes)
	for len(sample.Records) < limit && size < maxSampleBytes && lines.Scan() {
		record, err := parseLine(bytes.Clone(lines.Bytes()))
		if err != nil {
			return Sample{}, fmt.Errorf("%s:%d: %w", source, len(sample.Records)+1, err)
		}
		record.Offset = int64(len(sample.Records))
		sample.Records, size = append(sample.Records, record), size+record.size()
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return Sample{}, fmt.Errorf("%s:%d: the line is longer than %d MiB", source, len(sample.Records)+1, maxLineBytes>>20)
	case err != nil:
		return Sample{}, err
	case len(sample.Records) == 0:
		return Sample{}, fmt.Errorf("%s has no records: give each a line, as KEY or KEY<tab>VALUE", source)
	}
	first := time.Now().UnixMilli() - int64(len(sample.Records))
	for i := range sample.Records {
		sample.Records[i].Time = first + int64(i)
	}
	return sample, nil
}

func parseLine(line []byte) (Record, error) {
	fields := bytes.Split(line, []byte{'\t'})
	var key, value []byte
	if len(fields[0]) > 0 {
		key = fields[0]
	}
	if len(fields) > 1 {
		value = fields[1]
	}
	var headers [][2][]byte
	for _, field := range fields[min(len(fields), 2):] {
		name, content, found := bytes.Cut(field, []byte{'='})
		if !found {
			return Record{}, fmt.Errorf("%.40q follows the key and the value, so it must be a header, as NAME=VALUE", field)
		}
		headers = append(headers, [2][]byte{name, content})
	}
	return Record{Record: policy.Record{Key: key, Value: value, Headers: encodeHeaders(headers)}}, nil
}
