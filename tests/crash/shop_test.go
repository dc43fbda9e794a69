package crash

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/txn"
	"weir/core/vfs"
)

// shop is a broker on a simulated disk, for tests that follow a script.
type shop struct {
	*server
	t      *testing.T
	disk   *vfs.Sim
	tuning broker.Tuning
}

func newShop(t *testing.T, disk *vfs.Sim, tuning broker.Tuning) *shop {
	s := &shop{t: t, disk: disk, tuning: tuning}
	s.start()
	return s
}

func (s *shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) tryStart() (err error) {
	s.server, err = open(s.disk, clock.NewSim(epoch), s.tuning)
	return err
}

func (s *shop) start() {
	s.t.Helper()
	s.must(s.tryStart())
}

func (s *shop) kill() { s.disk = s.disk.Kill() }

// create makes a topic of two partitions, and returns its directory.
func (s *shop) create(name string, settings catalog.Values) string {
	s.t.Helper()
	info, err := s.CreateTopic(s.session, broker.NewTopic{Name: name, Partitions: 2, Replicas: 1, Settings: settings})
	s.must(err)
	return fmt.Sprintf("topics/%x", info.ID)
}

// oneRecord returns a batch whose value is a number, filled up to a size.
func oneRecord(traits batch.Traits, sequence int32, number, size int) []byte {
	return encode(traits, sequence, epoch, batch.AppendBody(nil, nil, fmt.Appendf(nil, "%-*d", size, number), nil))
}

// fill stores the numbers below count in an empty partition, each in a batch of its own.
func (s *shop) fill(topic string, partition int32, count, size int) {
	s.t.Helper()
	for number := range count {
		s.must(s.produce(topic, partition, oneRecord(anonymous, -1, number, size)))
	}
}

// beginTransaction leaves one open, with a batch on partition 0.
func (s *shop) beginTransaction(topic string) (caller txn.Caller, sent []byte) {
	s.t.Helper()
	id, epoch, err := s.InitProducer(s.session, broker.InitProducer{TransactionalID: new(transactionalID), TimeoutMillis: 60_000, ID: -1, Epoch: -1})
	s.must(err)
	caller = txn.Caller{TransactionalID: transactionalID, Producer: txn.Producer{ID: id, Epoch: epoch}}
	s.must(s.AddPartitionsToTransaction(s.session, caller, []broker.TopicPartitions{{Topic: topic, Partitions: []int32{0}}})[0][0])
	sent = oneRecord(batch.Traits{Transactional: true, ProducerID: id, ProducerEpoch: epoch}, 0, 0, 8)
	s.must(s.produce(topic, 0, sent))
	return caller, sent
}

// numbers returns how many records a partition has. Each must be at the offset that is its number.
func (s *shop) numbers(topic string, partition int32) int {
	s.t.Helper()
	got, err := s.read(topic, partition, 0)
	s.must(err)
	for _, r := range got.records {
		if value := strings.TrimSpace(string(r.Value)); value != fmt.Sprint(r.Offset) {
			s.t.Fatalf("record %s is at offset %d", value, r.Offset)
		}
	}
	return len(got.records)
}

// files returns the contents of every file below a directory.
func files(disk vfs.FS, dir string) map[string][]byte {
	names, err := disk.List(dir)
	if err != nil {
		data, _ := vfs.ReadFile(disk, dir)
		return map[string][]byte{strings.TrimPrefix(dir, "./"): data}
	}
	all := map[string][]byte{}
	for _, name := range names {
		maps.Copy(all, files(disk, dir+"/"+name))
	}
	return all
}

// flip damages one byte of a file.
func (s *shop) flip(name string, position int) {
	s.t.Helper()
	data, err := vfs.ReadFile(s.disk, name)
	s.must(err)
	data[position] ^= 0x04
	s.must(vfs.WriteFile(s.disk, name, data))
}

// verify returns the problems that are not harmless, and checks that looking for them changed nothing.
func (s *shop) verify() (problems string) {
	s.t.Helper()
	before := files(s.disk, ".")
	report, err := broker.Verify(s.disk)
	s.must(err)
	if !maps.EqualFunc(before, files(s.disk, "."), bytes.Equal) {
		s.t.Fatal("verifying changed the disk")
	}
	for _, finding := range report.Findings {
		if !finding.Harmless {
			problems += finding.Problem + "\n"
		}
	}
	return problems
}

// repair must leave no problem, and a copy of each of the files as they were.
func (s *shop) repair(kept ...string) {
	s.t.Helper()
	before := files(s.disk, ".")
	_, err := broker.Repair(s.disk)
	s.must(err)
	s.disk = s.disk.PowerCut()
	if problems := s.verify(); problems != "" {
		s.t.Fatalf("after the repair: %s", problems)
	}
	for _, name := range kept {
		if !bytes.Equal(files(s.disk, "aside")["aside/1/"+strings.ReplaceAll(name, "/", "_")], before[name]) {
			s.t.Fatalf("%s was not kept aside", name)
		}
	}
}

func (s *shop) wantText(got any, phrase string) {
	s.t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, phrase) {
		s.t.Fatalf("got %q, which lacks %q", text, phrase)
	}
}
