package tests

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/driver"
	"weir/tests/harness/driver/franzgo"
)

// Each batch here is one record of a little over 100,000 bytes, so a segment of this size takes ten.
const tenBatchSegments = "segment.bytes=1048576"

func TestSegmentsRollBySize(t *testing.T) {
	t.Parallel()
	s := newSegmented(t, tenBatchSegments)
	s.append(25, time.Now())
	s.crash()
	s.append(6, time.Now())
	s.checkFiles(0, 10, 20, 30)
	s.checkHolds(0, 31)
}

func TestSegmentsRollByAge(t *testing.T) {
	t.Parallel()
	s := newSegmented(t)
	s.append(2, time.Now())
	s.set("segment.ms", "100")
	time.Sleep(150 * time.Millisecond)
	s.append(1, time.Now())
	s.checkFiles(0, 2)
	s.checkHolds(0, 3)
}

func TestRetentionByAge(t *testing.T) {
	t.Parallel()
	s := newSegmented(t, tenBatchSegments, "retention.ms=-1")
	s.append(25, time.Now().Add(-3*time.Hour))
	s.append(10, time.Now())
	s.checkHolds(0, 35)

	// The third segment has young records as well as old ones, and stays whole.
	s.set("retention.ms", "3600000")
	s.awaitFiles(20, 30)
	s.checkHolds(20, 35)
	s.crash()
	s.checkHolds(20, 35)

	reader := s.broker.Client(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{segmentedTopic: {0: kgo.NewOffset().At(19)}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()))
	if err := reader.PollFetches(harness.Context(t)).Err0(); !errors.Is(err, kerr.OffsetOutOfRange) {
		t.Errorf("fetching a deleted record gave %v, want OFFSET_OUT_OF_RANGE", err)
	}
}

func TestRetentionEmptiesAPartitionAndOffsetsGoOn(t *testing.T) {
	t.Parallel()
	s := newSegmented(t, "retention.ms=3600000")
	s.append(1, time.Now().Add(-3*time.Hour))
	harness.Eventually(t, "the record expires", func() bool {
		starts, _ := s.broker.Bounds(segmentedTopic)
		return starts[0] == 1
	})
	s.crash()
	s.checkHolds(1, 1)
	s.append(1, time.Now())
	s.checkFiles(1)
	s.checkHolds(1, 2)
}

func TestRetentionBySize(t *testing.T) {
	t.Parallel()
	// As on Kafka, a segment goes only if retention.bytes would still remain.
	s := newSegmented(t, tenBatchSegments)
	s.append(45, time.Now())
	s.set("retention.bytes", "2000000")
	s.awaitFiles(20, 30, 40)
	s.checkHolds(20, 45)
	s.crash()
	s.checkHolds(20, 45)
}

const segmentedTopic = "segmented"

// segmented is a broker with one topic of one partition, whose values name their offsets.
type segmented struct {
	t      *testing.T
	broker *harness.Broker
	next   int64
}

func newSegmented(t *testing.T, settings ...string) *segmented {
	t.Helper()
	config := harness.ConfigFile(t, "[broker]\nlog.retention.check.interval.ms = 50\n")
	broker := harness.Start(t, "--config", config)
	broker.CreateTopic(segmentedTopic, 1, settings...)
	return &segmented{t: t, broker: broker}
}

func segmentedValue(offset int64) string {
	return fmt.Sprintf("%010d", offset) + strings.Repeat(".", 100_000)
}

func (s *segmented) append(batches int, timestamp time.Time) {
	s.t.Helper()
	client := s.broker.Client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	defer client.Close()
	for range batches {
		record := &kgo.Record{Topic: segmentedTopic, Value: []byte(segmentedValue(s.next)), Timestamp: timestamp}
		harness.Must(s.t, client.ProduceSync(harness.Context(s.t), record).FirstErr())
		s.next++
	}
}

func (s *segmented) set(setting, value string) {
	s.t.Helper()
	topic := driver.Topic{Addr: s.broker.Addr, Name: segmentedTopic}
	harness.Must(s.t, franzgo.Driver.Admin.Set(harness.Context(s.t), topic, setting, value))
}

func (s *segmented) crash() {
	s.t.Helper()
	s.broker.Kill()
	s.broker.Restart()
}

// checkFiles restarts the broker first, since new records may wait in its journal alone.
func (s *segmented) checkFiles(bases ...int64) {
	s.t.Helper()
	s.broker.Restart()
	s.awaitFiles(bases...)
}

// awaitFiles waits until the segment files on disk are those that start at the offsets.
func (s *segmented) awaitFiles(bases ...int64) {
	s.t.Helper()
	var want, last []string
	for _, base := range bases {
		want = append(want, fmt.Sprintf("0-%020d.log", base))
	}
	harness.Eventually(s.t, fmt.Sprint("the segment files are ", want), func() bool {
		var names []string
		err := filepath.WalkDir(s.broker.DataDir, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && strings.HasPrefix(entry.Name(), "0-") && strings.HasSuffix(entry.Name(), ".log") {
				names = append(names, entry.Name())
			}
			return err
		})
		if !slices.Equal(names, last) {
			s.t.Log("segment files:", names)
		}
		last = names
		return err == nil && slices.Equal(names, want)
	})
}

// checkHolds checks that the partition serves just the records from start up to end.
func (s *segmented) checkHolds(start, end int64) {
	s.t.Helper()
	if starts, ends := s.broker.Bounds(segmentedTopic); starts[0] != start || ends[0] != end {
		s.t.Fatalf("the partition runs from %d to %d, want %d to %d", starts[0], ends[0], start, end)
	}
	stored := s.broker.Stored(segmentedTopic)
	if int64(len(stored)) != end-start {
		s.t.Fatalf("read %d records, want %d", len(stored), end-start)
	}
	for i, record := range stored {
		if offset := start + int64(i); record.Offset != offset || string(record.Value) != segmentedValue(offset) {
			s.t.Fatalf("where offset %d belongs is offset %d with value %.10s", offset, record.Offset, record.Value)
		}
	}
}
