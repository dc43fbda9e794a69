// Package dryrun tries a plugin on sample records, with no broker, and reports what it would do.
package dryrun

import (
	"time"

	"weir/core/policy"
)

// Sample is the input of a dry run.
type Sample struct {
	// Source says where the records are from.
	Source string
	// Records are in the order of their offsets within each partition.
	Records []Record
	// Generated is set if the records are made up, so that their times and sizes mean nothing.
	Generated bool
	// Topic is nil unless they are a live topic's.
	Topic *Topic
}

// Record is one record of a sample. Time is in Unix milliseconds.
type Record struct {
	policy.Record
	Partition    int32
	Offset, Time int64
}

func (r Record) size() int64 { return int64(len(r.Key) + len(r.Value) + len(r.Headers)) }

// Topic is what is known of a live topic beside its records.
type Topic struct {
	Partitions                      int32
	RetentionMillis, RetentionBytes int64
	// Committed has the offsets of each group that has any on the topic, by partition.
	Committed []map[int32]int64
}

// Options are the choices of a dry run.
type Options struct {
	Params policy.Params
	// A partitioner is tried on Partitions, and then on a change to Resized. Either may be 0 for a default.
	Partitions, Resized int32
}

// Report is the outcome of a dry run. The one of its last three fields that fits the plugin's kind is set.
type Report struct {
	Info    policy.Info `json:"info"`
	Source  string      `json:"source"`
	Records int         `json:"records"`
	// NanosEach is the time for one key, write or partition.
	NanosEach int64 `json:"nanos_each"`

	Placement *Placement `json:"placement,omitempty"`
	Flushes   []Flushes  `json:"flushes,omitempty"`
	Retention []Retained `json:"retention,omitempty"`
}

// Run makes the checks that a broker makes when it loads a module, and then tries it on the sample.
func Run(module policy.Module, sample Sample, options Options) (*Report, error) {
	if err := module.Check(); err != nil {
		return nil, err
	}
	report := &Report{Info: module.Info(), Source: sample.Source, Records: len(sample.Records)}
	var watch stopwatch
	var err error
	switch report.Info.Kind {
	case policy.KindPartitioner:
		report.Placement, err = tryPartitioner(module, sample, options, &watch)
	case policy.KindFlush:
		report.Flushes, err = tryFlush(module, sample, options.Params, &watch)
	case policy.KindRetention:
		report.Retention, err = tryRetention(module, sample, options.Params, &watch)
	}
	report.NanosEach = int64(watch.spent) / max(watch.items, 1)
	return report, err
}

// stopwatch adds up the time spent in a plugin.
type stopwatch struct {
	spent time.Duration
	items int64
}

func (w *stopwatch) time(items int, call func() error) error {
	began := time.Now()
	err := call()
	w.spent, w.items = w.spent+time.Since(began), w.items+int64(items)
	return err
}
