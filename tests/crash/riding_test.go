package crash

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"weir/core/batch"
	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/vfs"
	"weir/tests/harness/raw"
)

// The journal builds a frame's checksum from those of its larger batches, so whatever changes a batch must leave that right.
func TestBatchesThatTheBrokerChangesSurviveInTheJournal(t *testing.T) {
	const batches, recordsEach = 3, 16
	claimsAppendTime := anonymous
	claimsAppendTime.LogAppendTime = true
	for name, test := range map[string]struct {
		settings catalog.Values
		traits   batch.Traits
		change   func([]byte) []byte
	}{
		"as sent":                {traits: anonymous},
		"stamped with the time":  {traits: anonymous, settings: catalog.Values{"message.timestamp.type": "LogAppendTime"}},
		"recompressed":           {traits: anonymous, settings: catalog.Values{"compression.type": "lz4"}},
		"split":                  {traits: anonymous, settings: catalog.Values{"partitioner": "spread"}},
		"wrong type of time":     {traits: claimsAppendTime},
		"wrong newest timestamp": {traits: anonymous, change: withoutNewestTimestamp},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, vfs.NewSim(1), broker.Tuning{})
			s.create("t", test.settings)
			noise, sent := rand.NewChaCha8([32]byte{}), map[string][]byte{}
			for range batches {
				var bodies [][]byte
				for range recordsEach {
					key, value := fmt.Sprint(len(sent)), make([]byte, 3<<10)
					_, _ = noise.Read(value) // it never fails
					sent[key], bodies = value, append(bodies, batch.AppendBody(nil, []byte(key), value, nil))
				}
				encoded := encode(test.traits, -1, epoch, bodies...)
				if test.change != nil {
					encoded = test.change(encoded)
				}
				s.must(s.produce("t", 0, encoded))
			}
			if segments := files(s.disk, "topics"); len(segments) > 0 {
				t.Fatalf("%d segments were written, so recovery would not need the journal's copy", len(segments))
			}
			s.disk = s.disk.PowerCut()
			s.start()
			for partition := range int32(2) {
				got, err := s.read("t", partition, 0)
				s.must(err)
				for _, r := range got.records {
					if bytes.Equal(sent[string(r.Key)], r.Value) {
						delete(sent, string(r.Key))
					}
				}
			}
			if len(sent) > 0 {
				t.Fatalf("%d of %d acknowledged records are lost", len(sent), batches*recordsEach)
			}
		})
	}
}

func withoutNewestTimestamp(encoded []byte) []byte {
	const newestTimestampAt = 35
	clear(encoded[newestTimestampAt:][:8])
	return raw.Sealed(encoded)
}

func TestABackloggedDurableTopicWritesItsRecordsOnce(t *testing.T) {
	const count, size = 200, 16 << 10
	for seed := range uint64(5) {
		s := newShop(t, vfs.NewSim(seed), broker.Tuning{})
		s.create("t", nil)
		sent := 0
		journaledBy := func(requests int) int {
			before, _ := s.journaled()
			s.sendTogether("t", sent, requests, size)
			sent += requests
			after, _ := s.journaled()
			return after - before
		}
		journaledBy(count)
		if _, journaled := s.journaled(); journaled > count*size/2 {
			t.Fatalf("the journal took %d of the first %d bytes", journaled, count*size)
		}
		if journaled := journaledBy(count); journaled > 2*size {
			t.Fatalf("the journal took %d of the next %d bytes", journaled, count*size)
		}
		journaledBy(1)
		journaledBy(1)
		if journaled := journaledBy(1); journaled < size {
			t.Fatalf("with the backlog gone, the journal took only %d bytes of a batch of %d", journaled, size)
		}
		s.disk = s.disk.PowerCut()
		if s.start(); s.numbers("t", 0) != sent {
			t.Fatalf("seed %d: %d of %d acknowledged records are left", seed, s.numbers("t", 0), sent)
		}
	}
}

// sendTogether stores count numbers from first on, each in a request of its own, and waits for none before the last is sent.
func (s *shop) sendTogether(topic string, first, count, size int) {
	s.t.Helper()
	requests := make([]*request, count)
	for i := range requests {
		requests[i], _ = s.submit(topic, 0, oneRecord(anonymous, -1, first+i, size))
	}
	for _, r := range requests {
		r.Wait()
		s.must(r.Topics[0].Batches[0].Err)
	}
}

// journaled returns the bytes in the journal, without the zeros that it writes ahead and with them.
func (s *shop) journaled() (used, size int) {
	for _, contents := range files(s.disk, "journal") {
		used, size = used+len(bytes.TrimRight(contents, "\x00")), size+len(contents)
	}
	return used, size
}
