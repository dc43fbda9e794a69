package crash

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/group"
	"weir/core/log"
	"weir/core/policy"
	"weir/core/txn"
	"weir/core/vfs"
	"weir/plugins"
	"weir/tests/harness/raw"
)

// host has the bundled policies, and takes other bytes than patientModule for a flush plugin that does as `durable` does.
type host struct{}

var bundled = plugins.NewHost(plugins.Options{}).Bundled()

func (host) Bundled() map[string]policy.Module { return bundled }
func (host) Log(string) []policy.LogLine       { return nil }
func (host) Usage() []policy.Usage             { return nil }
func (host) ForgetLog(string)                  {}

func (host) Compile(_ string, module []byte) (policy.Module, error) {
	if string(module) == patientModule {
		return patient{bundled["durable"]}, nil
	}
	return bundled["durable"], nil
}

// patientModule stands for a plugin that has each write wait for a sync within a second.
const patientModule = "patient"

type patient struct{ policy.Module }

func (p patient) Flush(policy.Params) (policy.Flush, error) { return p, nil }

func (patient) Decide(policy.Unsynced) (policy.FlushPlan, error) {
	return policy.FlushPlan{SyncWithin: time.Second, Wait: true}, nil
}

// complaints keeps the errors that a broker logs.
type complaints struct {
	slog.Handler
	lines []string
}

func (*complaints) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (c *complaints) Handle(_ context.Context, r slog.Record) error {
	line := r.Message
	r.Attrs(func(a slog.Attr) bool {
		line += " " + a.String()
		return true
	})
	c.lines = append(c.lines, line)
	return nil
}

// server is one life of a broker.
type server struct {
	*broker.Broker
	session *broker.Session
	clock   *clock.Sim
	log     *complaints
}

var epoch = time.Unix(1_800_000_000, 0)

const housekeeping = 400 * time.Millisecond

func open(disk vfs.FS, at *clock.Sim, tuning broker.Tuning) (*server, error) {
	limits := catalog.DefaultLimits()
	limits.OpenFiles, limits.RetentionCheckEvery, limits.CompactionCheckEvery = 4, housekeeping, housekeeping
	s := &server{clock: at, log: &complaints{Handler: slog.DiscardHandler}}
	tuning.Parallelism = 1
	var err error
	s.Broker, err = broker.Open(broker.Options{FS: disk, Clock: at, Plugins: host{}, Logger: slog.New(s.log), Limits: limits, Tuning: tuning})
	if err == nil {
		s.session = s.Connect("test")
	}
	return s, err
}

// impatient is the context of a call that is to go on in the background.
var impatient = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

var anonymous = batch.Traits{ProducerID: -1, ProducerEpoch: -1}

// encode returns a batch of the records' bodies.
func encode(traits batch.Traits, sequence int32, now time.Time, bodies ...[]byte) []byte {
	var builder batch.Builder
	builder.Start(nil, traits)
	for _, body := range bodies {
		builder.Add(now.UnixMilli(), body)
	}
	return raw.Numbered(builder.Finish(), sequence)
}

// request lends its memory to the broker, as a connection does, and wipes it as soon as that is returned.
type request struct {
	broker.ProduceRequest
	returns int
}

func (r *request) Wait() {
	if r.ProduceRequest.Wait(); r.Loan != nil {
		r.Loan.End()
		r.Loan = nil
	}
}

// submit starts a request of one batch.
func (s *server) submit(topic string, partition int32, encoded []byte) (*request, *broker.ProduceBatch) {
	r := s.submitAll(broker.ProduceTopic{Name: topic, Batches: []broker.ProduceBatch{{Partition: partition, Records: encoded}}})
	return r, &r.Topics[0].Batches[0]
}

func (s *server) submitAll(topics ...broker.ProduceTopic) *request {
	r, size := new(request), 0
	var memory [][]byte
	for _, topic := range topics {
		for i := range topic.Batches {
			sent := &topic.Batches[i]
			sent.Records = slices.Clone(sent.Records)
			memory, size = append(memory, sent.Records), size+len(sent.Records)
		}
	}
	r.Acks, r.Topics, r.Loan = -1, topics, &log.Loan{Return: func() {
		for _, records := range memory {
			clear(records)
		}
		r.returns++
	}}
	r.Loan.Begin(size)
	s.Produce(s.session, &r.ProduceRequest)
	return r
}

func (s *server) produce(topic string, partition int32, encoded []byte) error {
	r, outcome := s.submit(topic, partition, encoded)
	r.Wait()
	return outcome.Err
}

// reading is what a consumer of committed records gets of a partition.
type reading struct {
	start, next, end int64
	records          []batch.Record
}

// read reads from an offset, or from the log's start if that is later, to the end.
func (s *server) read(topic string, partition int32, from int64) (reading, error) {
	first, err := s.ListOffset(s.session, broker.OffsetQuery{Topic: topic, Partition: partition, LeaderEpoch: -1, Timestamp: -2})
	got := reading{start: first.Offset, next: max(from, first.Offset)}
	for more := true; more && err == nil; {
		r := &broker.FetchRequest{MaxBytes: 1 << 20, ReadCommitted: true, Topics: []broker.FetchTopic{{
			Name: topic, Partitions: []broker.FetchPartition{{Partition: partition, MaxBytes: 1 << 20, LeaderEpoch: -1, Offset: got.next}},
		}}}
		session := s.Connect("consumer")
		s.Fetch(impatient, session, r)
		session.Close()
		f := &r.Topics[0].Partitions[0]
		if got.end, more, err = f.HighWatermark, f.Records.Length > 0, f.Err; more && err == nil {
			err = got.take(f)
		}
	}
	return got, err
}

func (got *reading) take(f *broker.FetchPartition) error {
	data := f.Records.Bytes
	if data == nil {
		data = make([]byte, f.Records.Length)
		err := f.Records.WithFile(func(file vfs.File) error {
			_, err := file.ReadAt(data, f.Records.Position)
			return err
		})
		if err != nil {
			return err
		}
	}
	for len(data) > 0 {
		b := batch.Batch(data)
		if len(b) < batch.HeaderSize || b.Size() < 0 || b.Size() > len(b) || !b[:b.Size()].Intact() || b.LastOffset() < got.next {
			return fmt.Errorf("%w: partition %d, at offset %d", errServedDamage, f.Partition, got.next)
		}
		b, data = b[:b.Size()], data[b.Size():]
		aborted := b.Transactional() && slices.ContainsFunc(f.Aborted, func(s txn.Span) bool {
			return s.ID == b.ProducerID() && s.First <= b.BaseOffset() && b.BaseOffset() < s.Marker
		})
		if !aborted && !b.Control() {
			records, err := new(batch.Reader).Records(b, nil)
			if err != nil {
				return err
			}
			got.records = append(got.records, slices.DeleteFunc(records, func(r batch.Record) bool { return r.Offset < got.next })...)
		}
		got.next = b.LastOffset() + 1
	}
	return nil
}

var errServedDamage = errors.New("a damaged batch was served")

func commitOf(groupID, topic string, partition int32, offset int64) group.CommitRequest {
	return group.CommitRequest{Caller: group.Caller{Group: groupID, Generation: -1}, Topics: []group.TopicOffsets{{
		Topic: topic, Partitions: []group.PartitionOffset{{Partition: partition, Position: group.Position{Offset: offset, LeaderEpoch: -1}}},
	}}}
}

func (s *server) commit(groupID, topic string, partition int32, offset int64) error {
	request := commitOf(groupID, topic, partition, offset)
	return errors.Join(s.CommitOffsets(s.session, request), request.Topics[0].Partitions[0].Err)
}

// committed returns a group's offset, or 0 if it has none.
func (s *server) committed(groupID, topic string, partition int32) (int64, error) {
	topics, err := s.FetchOffsets(s.session, groupID, commitOf(groupID, topic, partition, 0).Topics)
	if err != nil {
		return 0, err
	}
	return max(topics[0].Partitions[0].Offset, 0), nil
}
