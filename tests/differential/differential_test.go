//go:build compat

// Package differential sends the same seeded requests to Weir and to Apache Kafka, and compares the replies.
//
// To cover a new API, write a story that asks it, and add the story to the table below. pair_test.go has what a story
// can do, and accepted_test.go the differences that docs/compatibility.md lists.
package differential

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func TestMain(m *testing.M) { harness.Main(m) }

var (
	full      = flag.Bool("full", false, "run many seeds")
	firstSeed = flag.Uint64("seed", 1, "the first seed")
)

const fullSeeds = 30

// A story is a sequence of requests, which it draws from the pair's seed. It makes its own topics and groups.
type story struct {
	name string
	tell func(*pair)
}

var stories = []story{
	{"versions", versionsStory},
	{"cluster", clusterStory},
	{"topics", topicsStory},
	{"settings", settingsStory},
	{"quotas", quotasStory},
	{"records", recordsStory},
	{"strictness", strictnessStory},
	{"sequences", sequencesStory},
	{"sessions", sessionsStory},
	{"offsets", offsetsStory},
	{"classic-group", classicGroupStory},
	{"transactions", transactionsStory},
	{"delete-records", deleteRecordsStory},
	{"telemetry", telemetryStory},
	{"consumer-group", consumerGroupStory},
	{"access", accessStory},
}

// kafkaProperties take away Kafka's waits, and have it do at once what it would do in the background.
var kafkaProperties = []string{
	"offsets.topic.num.partitions=1",
	"transaction.state.log.num.partitions=1",
	"controller.quorum.append.linger.ms=0",
	"group.initial.rebalance.delay.ms=0",
	"group.consumer.assignment.interval.ms=0",
	"group.consumer.assignor.offload.enable=false",
	"log.initial.task.delay.ms=86400000",
	proc.KafkaNeverFenced,
}

const weirConfig = `[broker]
"group.initial.rebalance.delay.ms" = 0
"group.consumer.assignment.interval.ms" = 0
`

func TestWeirAnswersAsKafkaDoes(t *testing.T) {
	jars, err := proc.FetchKafka(t.Context())
	harness.Must(t, err)
	kafka, err := jars.Start(t.Context(), t.TempDir(), kafkaProperties...)
	harness.Must(t, err)
	t.Cleanup(kafka.Close)
	config := harness.ConfigFile(t, weirConfig)
	b := newBrokers(t, harness.Start(t, "--config", config).Addr, kafka.Addr)
	seeds, told := uint64(1), 0
	if *full {
		seeds = fullSeeds
	}
	for seed := *firstSeed; seed < *firstSeed+seeds; seed++ {
		b.deal(seed)
		for _, s := range stories {
			t.Run(fmt.Sprintf("seed=%d/%s", seed, s.name), func(t *testing.T) {
				told++
				s.tell(newPair(t, b, seed, s.name))
			})
		}
	}
	t.Logf("compared %d replies", b.compared)
	if told == int(seeds)*len(stories) { // -run has left none out
		b.checkCoverage(t)
	}
}

func (b *brokers) checkCoverage(t *testing.T) {
	t.Helper()
	for _, key := range slices.Sorted(maps.Keys(b.advertised)) {
		for version := b.advertised[key].MinVersion; version <= b.advertised[key].MaxVersion; version++ {
			if !b.asked[apiVersion{key, version}] {
				t.Errorf("Weir advertises %s v%d, but no story asks it", kmsg.Key(key).Name(), version)
			}
		}
	}
}
