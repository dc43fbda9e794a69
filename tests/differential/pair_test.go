//go:build compat

package differential

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
	"weir/tests/harness/raw"
)

// timeout fills the requests' fields of that name, in milliseconds.
const timeout = 120_000

// controllerAPIs take effect on Kafka's broker some time after their replies.
var controllerAPIs = []kmsg.Key{kmsg.CreateTopics, kmsg.DeleteTopics, kmsg.CreatePartitions, kmsg.AlterConfigs, kmsg.IncrementalAlterConfigs, kmsg.AlterUserSCRAMCredentials}

// pair is a connection to each broker. A story speaks in Weir's ids, and is given Weir's replies.
type pair struct {
	*brokers
	*rand.Rand
	t           *testing.T
	prefix      string
	ids         *identities
	weir, kafka *raw.Conn
}

func newPair(t *testing.T, b *brokers, seed uint64, story string) *pair {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(story)))))
	return (&pair{brokers: b, Rand: random, t: t, prefix: fmt.Sprintf("%s%s%d-", ownPrefix, b.run+story, seed), ids: newIdentities()}).another()
}

// another returns a second pair of connections for the same story.
func (p *pair) another() *pair {
	other := *p
	other.weir, other.kafka = harness.Dial(p.t, p.weirAddr), harness.Dial(p.t, p.kafkaAddr)
	return &other
}

// name returns a name for a topic, group or transaction of this story.
func (p *pair) name(short string) string { return p.prefix + short }

// oneOf draws a value. Repeat one to make it more likely.
func oneOf[T any](p *pair, values ...T) T { return values[p.IntN(len(values))] }

// mostly returns usual, or one time in five one of the others.
func mostly[T any](p *pair, usual T, others ...T) T {
	if p.IntN(5) > 0 {
		return usual
	}
	return oneOf(p, others...)
}

func (p *pair) coin() bool { return p.IntN(2) == 0 }

// version deals the next version of an API, for a request that must know it beforehand.
func (p *pair) version(key kmsg.Key) int16 { return p.nextVersion(key.Int16()) }

// versionFrom deals the next version that is at least first.
func (p *pair) versionFrom(key kmsg.Key, first int16) int16 {
	for {
		if version := p.version(key); version >= first {
			return version
		}
	}
}

// ask sends a request to both brokers in its API's next version, and fails the test if their replies differ.
func (p *pair) ask(request kmsg.Request) kmsg.Response {
	p.t.Helper()
	return p.askIn(p.nextVersion(request.Key()), request)
}

// askIn is ask in a given version.
func (p *pair) askIn(version int16, request kmsg.Request) kmsg.Response {
	p.t.Helper()
	return p.begin(version, request)()
}

// begin sends a request that the brokers may hold. The function that it returns compares the replies.
func (p *pair) begin(version int16, request kmsg.Request) (finish func() kmsg.Response) {
	receive := p.send(version, request)
	return func() kmsg.Response {
		p.t.Helper()
		response, weir, kafka := receive()
		p.judge(request, weir, kafka)
		return response
	}
}

// askForDifference is for a listed difference that leaves the brokers in different states. It requires these error codes.
func (p *pair) askForDifference(id string, version int16, request kmsg.Request, weirCodes, kafkaCodes string) {
	p.t.Helper()
	_, weir, kafka := p.send(version, request)()
	if !isListed(p.t, id) || weir.codes() != weirCodes || kafka.codes() != kafkaCodes {
		p.t.Errorf("%s: Weir answers %q and Kafka %q, but it must be listed as %q and %q", id, weir.codes(), kafka.codes(), weirCodes, kafkaCodes)
	}
}

// await repeats a request until each broker's reply passes a test, and compares nothing.
func (p *pair) await(what string, request kmsg.Request, ok func(kmsg.Response) bool) {
	p.t.Helper()
	harness.Eventually(p.t, what+" on Weir", func() bool { return ok(harness.Ask[kmsg.Response](p.t, p.weir, request)) })
	harness.Eventually(p.t, what+" on Kafka", func() bool { return ok(harness.Ask[kmsg.Response](p.t, p.kafka, p.ids.forKafka(p.t, request))) })
}

// post sends a request that has no reply.
func (p *pair) post(version int16, request kmsg.Request) { p.send(version, request) }

// send gives Kafka its oldest version in place of one that only Weir serves.
func (p *pair) send(version int16, request kmsg.Request) (receive func() (response kmsg.Response, weir, kafka fields)) {
	request.SetVersion(version)
	p.asked[apiVersion{request.Key(), version}] = true
	translated := p.ids.forKafka(p.t, request)
	translated.SetVersion(max(version, p.kafkaServes[request.Key()].MinVersion))
	harness.Must(p.t, errors.Join(p.weir.Send(request), p.kafka.Send(translated)))
	return func() (kmsg.Response, fields, fields) {
		p.t.Helper()
		ours, theirs := p.receive(&p.weir, p.weirAddr, request), p.receive(&p.kafka, p.kafkaAddr, translated)
		if theirs != nil && translated.GetVersion() != version {
			theirs.SetVersion(version)
			older := request.ResponseKind()
			harness.Must(p.t, older.ReadFrom(theirs.AppendTo(nil)))
			theirs = older
		}
		if slices.Contains(controllerAPIs, kmsg.Key(request.Key())) {
			p.awaitKafka(p.t)
		}
		weir := p.flatten(ours, nil)
		p.ids.learn(weir, p.flatten(theirs, p.ids.toWeir))
		if p.compared++; ours == nil {
			ours = request.ResponseKind()
		}
		return ours, weir, p.flatten(theirs, p.ids.toWeir)
	}
}

// receive returns nil, and connects again, if the broker has closed the connection. It repeats a request that met a
// transaction still ending, as every client does.
func (p *pair) receive(conn **raw.Conn, addr string, request kmsg.Request) kmsg.Response {
	p.t.Helper()
	response, err := (*conn).Receive(request)
	harness.Eventually(p.t, "a transaction ends", func() bool {
		if err != nil || !strings.Contains(p.flatten(response, nil).codes(), "CONCURRENT_TRANSACTIONS") {
			return true
		}
		response, err = (*conn).Ask(request)
		return false
	})
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		*conn = harness.Dial(p.t, addr)
		return nil
	}
	harness.Must(p.t, err)
	return response
}

func (p *pair) judge(request kmsg.Request, weir, kafka fields) {
	p.t.Helper()
	paths := slices.AppendSeq(slices.Collect(maps.Keys(weir)), maps.Keys(kafka))
	slices.Sort(paths)
	var lines []string
	passed := "" // an accepted difference covers all that lies below its path
	for _, path := range slices.Compact(paths) {
		d := difference{kmsg.Key(request.Key()), path, weir.text(path), kafka.text(path)}
		if d.weir == d.kafka || passed != "" && strings.HasPrefix(path, passed) {
			continue
		}
		if d.accepted() {
			passed = path + "."
		} else {
			lines = append(lines, fmt.Sprintf("  %s: Weir %.200s, Kafka %.200s", path, d.weir, d.kafka))
		}
	}
	if len(lines) > 0 {
		const shown = 8
		report := fmt.Sprintf("%s v%d differs in %d fields:\n%s\n  request: %.900s",
			kmsg.NameForKey(request.Key()), request.GetVersion(), len(lines), strings.Join(lines[:min(len(lines), shown)], "\n"), spell(request))
		p.t.Error(strings.ReplaceAll(report, p.prefix, ""))
	}
}
