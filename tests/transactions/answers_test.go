package transactions

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/core/txn"
	"weir/tests/harness"
)

func TestAnswers(t *testing.T) {
	t.Parallel()
	checkAnswers(t, harness.Start(t).Addr)
}

// checkAnswers holds for Apache Kafka too, once it is asked again after the passing errors.
func checkAnswers(t *testing.T, addr string, passing ...int16) {
	t.Helper()
	for name, check := range map[string]func(asker, harness.Endpoint){
		"epochs": checkEpochs, "states": checkStates, "fencing": checkFencing, "timeout": checkTimeout,
		"offsets": checkOffsets, "members": checkMembers, "admin": checkAdmin,
	} {
		t.Run(name, func(t *testing.T) {
			endpoint := harness.At(t, addr)
			endpoint.CreateTopic(name, 2)
			check(asker{t: t, name: name, to: dial(endpoint, kversion.V3_0_0()), passing: passing}, endpoint)
		})
	}
}

func errorOf[T any](_ T, err error) error { return err }

func checkEpochs(a asker, _ harness.Endpoint) {
	a.want("no timeout", errorOf(a.init(txn.NoProducer, 0)), kerr.InvalidTransactionTimeout)
	a.want("a long timeout", errorOf(a.init(txn.NoProducer, 900_001)), kerr.InvalidTransactionTimeout)
	a.want("an id without an epoch", errorOf(a.init(txn.Producer{ID: 1, Epoch: -1}, 1000)), kerr.InvalidRequest)
	nameless := a
	nameless.name = ""
	a.want("an empty id", errorOf(nameless.init(txn.NoProducer, 1000)), kerr.InvalidRequest)

	first := a.start()
	equal(a.t, "the first epoch", first.Epoch, 0)
	for range 2 {
		bumped, err := a.init(first, 1000)
		a.want("a bump", err, nil)
		equal(a.t, "a bump, or its retry", bumped, txn.Producer{ID: first.ID, Epoch: 1})
	}
	equal(a.t, "a new holder", a.start(), txn.Producer{ID: first.ID, Epoch: 2})
	a.want("a bump when fenced", errorOf(a.init(txn.Producer{ID: first.ID, Epoch: 1}, 1000)), kerr.ProducerFenced)
	a.want("a bump of another id", errorOf(a.init(txn.Producer{ID: first.ID + 1, Epoch: 2}, 1000)), kerr.ProducerFenced)
}

func checkStates(a asker, endpoint harness.Endpoint) {
	a.want("adding to an unknown id", a.add(txn.Producer{ID: 12345}, 0), kerr.InvalidProducerIDMapping)
	a.want("ending an unknown id", a.end(txn.Producer{ID: 12345}, true), kerr.InvalidProducerIDMapping)
	p := a.start()
	a.want("another producer's id", a.add(txn.Producer{ID: p.ID + 1}, 0), kerr.InvalidProducerIDMapping)
	a.want("a missing partition", a.add(p, 7, 0), kerr.UnknownTopicOrPartition)
	a.want("beside a missing partition", a.add(p, 0, 7), kerr.OperationNotAttempted)
	a.want("committing nothing", a.end(p, true), kerr.InvalidTxnState)
	a.want("aborting nothing", a.end(p, false), kerr.InvalidTxnState)
	a.want("producing too soon", a.produce(p, 0, 0), kerr.InvalidTxnState)
	a.want("adding", a.add(p, 0), nil)
	a.want("producing elsewhere", a.produce(p, 1, 0), kerr.InvalidTxnState)
	a.want("producing under an unknown id", a.produce(txn.Producer{ID: 12345}, 0, 0), kerr.InvalidProducerIDMapping)
	a.want("producing", a.produce(p, 0, 0), nil)
	a.want("producing again", a.produce(p, 0, 0), nil)
	a.want("adding more", a.add(p, 1), nil)
	a.want("committing", a.end(p, true), nil)
	a.await("CompleteCommit")
	a.want("committing again", a.end(p, true), nil)
	a.want("aborting what is committed", a.end(p, false), kerr.InvalidTxnState)
	a.want("producing too late", a.produce(p, 0, 1), kerr.InvalidTxnState)
	_, ends := endpoint.Bounds(a.name)
	equal(a.t, "the ends, with a marker each", fmt.Sprint(ends), "[2 1]")
}

func checkFencing(a asker, endpoint harness.Endpoint) {
	old := a.start()
	harness.Must(a.t, errors.Join(a.add(old, 0), a.addGroup(old), a.produce(old, 0, 0)))
	equal(a.t, "the new holder", a.start(), txn.Producer{ID: old.ID, Epoch: 2})
	a.want("producing", a.produce(old, 0, 1), kerr.InvalidProducerEpoch)
	a.want("adding a partition", a.add(old, 1), kerr.ProducerFenced)
	a.want("adding a group", a.addGroup(old), kerr.ProducerFenced)
	a.want("staging an offset", a.stage(old, "", -1, 0, 1), kerr.InvalidProducerEpoch)
	a.want("committing", a.end(old, true), kerr.ProducerFenced)
	a.to = dial(endpoint, kversion.V2_6_0())
	a.want("an old client adding", a.add(old, 1), kerr.InvalidProducerEpoch)
	a.want("an old client committing", a.end(old, true), kerr.InvalidProducerEpoch)
	a.want("an old client bumping", errorOf(a.init(old, 1000)), kerr.InvalidProducerEpoch)
}

func checkTimeout(a asker, _ harness.Endpoint) {
	p, err := a.init(txn.NoProducer, 1)
	harness.Must(a.t, errors.Join(err, a.add(p, 0)))
	a.await("CompleteAbort")
	a.want("producing", a.produce(p, 0, 0), kerr.InvalidProducerEpoch)
	a.want("committing", a.end(p, true), kerr.ProducerFenced)
	a.want("aborting", a.end(p, false), kerr.ProducerFenced)
	bumped, err := a.init(p, 600_000)
	a.want("bumping", err, nil)
	equal(a.t, "the new epoch", bumped, txn.Producer{ID: p.ID, Epoch: 1})
	a.want("beginning anew", a.add(bumped, 0), nil)
	bumped, err = a.init(bumped, 600_000)
	a.want("bumping in a transaction", err, nil)
	equal(a.t, "the epoch after that", bumped, txn.Producer{ID: p.ID, Epoch: 2})
	described, _ := a.describe()
	equal(a.t, "the state after that", described.State, "Empty")
}

func checkOffsets(a asker, _ harness.Endpoint) {
	p := a.start()
	a.want("staging too soon", a.stage(p, "", -1, 0, 1), kerr.InvalidTxnState)
	expect := func(what string, stable bool, want int64, wantErr error) {
		got, err := a.offset(stable)
		a.want(what, err, wantErr)
		equal(a.t, what, got, want)
	}
	harness.Must(a.t, a.addGroup(p))
	a.want("a missing partition", a.stage(p, "", -1, 7, 1), kerr.UnknownTopicOrPartition)
	a.want("a member of a missing group", a.stage(p, "someone", 3, 0, 1), kerr.IllegalGeneration)
	harness.Must(a.t, errors.Join(a.stage(p, "", -1, 0, 5), a.end(p, true)))
	a.await("CompleteCommit")
	expect("once committed", true, 5, nil)
	harness.Must(a.t, errors.Join(a.addGroup(p), a.stage(p, "", -1, 0, 9)))
	expect("while staged", false, 5, nil)
	expect("while staged, if it must be stable", true, -1, kerr.UnstableOffsetCommit)
	harness.Must(a.t, a.end(p, false))
	a.await("CompleteAbort")
	expect("once aborted", true, 5, nil)
}

func checkMembers(a asker, endpoint harness.Endpoint) {
	consumer := endpoint.Client(kgo.ConsumerGroup(a.name), kgo.ConsumeTopics(a.name))
	var member string
	var generation int32
	harness.Eventually(a.t, "a member", func() bool {
		member, generation = consumer.GroupMetadata()
		return generation > 0
	})
	p := a.start()
	harness.Must(a.t, a.addGroup(p))
	a.want("a stranger", a.stage(p, "stranger", generation, 0, 1), kerr.UnknownMemberID)
	a.want("another generation", a.stage(p, member, generation+1, 0, 1), kerr.IllegalGeneration)
	a.want("the member", a.stage(p, member, generation, 0, 1), nil)
	a.want("no member", a.stage(p, "", -1, 0, 1), nil)
}

func checkAdmin(a asker, endpoint harness.Endpoint) {
	a.want("describing an unknown id", errorOf(a.describe()), kerr.TransactionalIDNotFound)
	a.want("a missing partition's producers", errorOf(a.producers(7)), kerr.UnknownTopicOrPartition)
	p := a.start()
	described, _ := a.describe()
	equal(a.t, "at first", fmt.Sprint(described.State, described.TimeoutMillis, described.StartTimestamp), "Empty600000 -1")
	harness.Must(a.t, errors.Join(a.add(p, 0), a.produce(p, 0, 0), a.produce(p, 0, 1)))
	described, _ = a.describe()
	equal(a.t, "when open", fmt.Sprint(described.State, described.Topics[0].Partitions), "Ongoing[0]")
	active, err := a.producers(0)
	harness.Must(a.t, err)
	equal(a.t, "the producer", fmt.Sprint(active[0].ProducerID, active[0].LastSequence, active[0].CurrentTxnStartOffset), fmt.Sprint(p.ID, 1, 0))

	lister := a
	lister.to = dial(endpoint, kversion.Tip())
	list := func(pattern string, millis int64, states ...string) string {
		request := &kmsg.ListTransactionsRequest{StateFilters: states, ProducerIDFilters: []int64{p.ID}, DurationFilterMillis: millis, TransactionalIDPattern: &pattern}
		r, _ := ask(lister, request, func(r *kmsg.ListTransactionsResponse) int16 { return r.ErrorCode })
		return fmt.Sprint(r.ErrorCode, len(r.TransactionStates), r.UnknownStateFilters)
	}
	equal(a.t, "listing", list("ad.*", -1, "Ongoing", "Asleep"), "0 1 [Asleep]")
	equal(a.t, "listing another state", list("", -1, "Empty"), "0 0 []")
	equal(a.t, "listing by part of the id", list("ad", -1), "0 0 []")
	equal(a.t, "listing old ones", list("", 600_000), "0 0 []")
	equal(a.t, "listing by a bad pattern", list("(", -1), "128 0 []")

	a.want("an operator's abort", a.abort(p), nil)
	active, err = a.producers(0)
	harness.Must(a.t, err)
	equal(a.t, "the open transaction's start", active[0].CurrentTxnStartOffset, -1)
}

func TestAnOperatorAbortsAllOfATransaction(t *testing.T) {
	t.Parallel()
	s := newStage(t, harness.Start(t), "stuck")
	a := asker{t: t, name: s.topic, to: dial(s.Endpoint, kversion.V3_0_0())}
	p := a.start()
	harness.Must(t, errors.Join(a.add(p, 0, 1), a.produce(p, 0, 0), a.produce(p, 1, 0), a.abort(p)))
	equal(t, "unstable offsets", s.unstable(), 0)
	a.want("committing the rest", a.end(p, true), kerr.ProducerFenced)
}
