package kafka

import (
	"fmt"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/catalog"
)

// One large topic stays quiet, while more and more small ones have news.
func TestASessionTakesMemoryInProportionToItsPartitions(t *testing.T) {
	const smallTopics, largePartitions, allowedBytesEach = 200, 2000, 2000
	session, call := fetchSession{budget: new(sessionBudget)}, new(fetchCall)
	large := broker.FetchTopic{Name: "large"}
	for number := range int32(largePartitions) {
		large.Partitions = append(large.Partitions, broker.FetchPartition{Partition: number})
	}
	call.request.Topics = append(call.request.Topics, large)
	for i := range smallTopics {
		call.request.Topics = append(call.request.Topics, broker.FetchTopic{Name: fmt.Sprint(i), Partitions: make([]broker.FetchPartition, 1)})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for round := range smallTopics {
		if err := session.begin(call); err != nil {
			t.Fatal(err)
		}
		for _, topic := range call.request.Topics[1:][:round] {
			topic.Partitions[0].HighWatermark = int64(round)
		}
		if session.narrow(call); round > 0 && len(call.request.Topics) != round {
			t.Fatalf("reply %d tells of %d topics", round, len(call.request.Topics))
		}
		call.sessionID, call.sessionEpoch, call.request.Topics = session.id, session.epoch, call.request.Topics[:0]
	}
	runtime.ReadMemStats(&after)
	if each := (after.TotalAlloc - before.TotalAlloc) / (smallTopics + largePartitions); each > allowedBytesEach {
		t.Errorf("the session took %d bytes for each partition", each)
	}
}

// drain is a connection that takes any reply.
type drain struct{ net.Conn }

func (drain) Write(reply []byte) (int, error)  { return len(reply), nil }
func (drain) SetWriteDeadline(time.Time) error { return nil }

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAConnectionKeepsLittleOfItsEarlierFetches(t *testing.T) {
	const rounds, allowedBytes = 30, 2 << 20
	for name, history := range map[string]func(fetch func(kmsg.FetchRequest)){
		"a session that grew and shrank": func(fetch func(kmsg.FetchRequest)) {
			const step = narrowFetch - 1
			forgotten := make([]kmsg.FetchRequestForgottenTopic, rounds)
			for round := range forgotten {
				topic := kmsg.FetchRequestTopic{Topic: "t"}
				for number := range int32(step) {
					number += int32(round * step)
					topic.Partitions = append(topic.Partitions, kmsg.FetchRequestTopicPartition{Partition: number})
					forgotten[round].Topic, forgotten[round].Partitions = "t", append(forgotten[round].Partitions, number)
				}
				fetch(kmsg.FetchRequest{Topics: []kmsg.FetchRequestTopic{topic}, SessionEpoch: int32(round)})
			}
			for round := 1; round < rounds; round++ {
				fetch(kmsg.FetchRequest{ForgottenTopics: forgotten[round : round+1], SessionEpoch: int32(rounds + round - 1)})
			}
		},
		"long names in ever shorter lists": func(fetch func(kmsg.FetchRequest)) {
			for count := 200; count > 0; count-- {
				topics := make([]kmsg.FetchRequestTopic, count)
				topics[count-1].Topic = strings.Repeat("t", 30_000)
				fetch(kmsg.FetchRequest{Topics: topics, SessionEpoch: closingEpoch})
			}
		},
	} {
		s := simulatedServer(t, catalog.DefaultLimits())
		c := newConn(s, drain{}, endpoint{})
		c.session = s.broker.Connect("client")
		before := liveBytes()
		history(func(sent kmsg.FetchRequest) {
			sent.Version, sent.SessionID = 12, c.fetchSession.id
			lent, _ := s.buffers.take(t.Context(), 1, false, nil) // only a counted one can fail
			r := request{header{key: kmsg.Fetch, version: sent.Version, flexible: true}, sent.AppendTo(nil), lent}
			if err := c.fetch(r); err != nil || (c.fetchSession.id == 0) != (sent.SessionEpoch == closingEpoch) {
				t.Fatalf("%s: at epoch %d the session is %d, and the error %v", name, sent.SessionEpoch, c.fetchSession.id, err)
			}
		})
		if kept := liveBytes() - before; kept > allowedBytes {
			t.Errorf("after %s, the connection keeps %d bytes", name, kept)
		}
		runtime.KeepAlive(c)
	}
}
