package live

import (
	"context"
	"flag"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/tests/harness"
	"weir/tests/harness/order"
)

var silence = flag.Duration("silence", time.Minute, "how long a group may be given nothing before the records it lacks count as lost")

const (
	// probe is the value of the keyless records that show where a group has begun to read.
	probe = "probe"
	// betweenRequests keeps the waits that ask the broker from taking the clients' CPU time.
	betweenRequests = 100 * time.Millisecond
)

// group is a running consumer group, and what it has been given.
type group struct {
	*run
	name    string
	checker *order.Checker
	stop    func()

	mu     sync.Mutex
	probed map[int32]bool
	homes  map[string]int32
	moved  map[string]bool
}

// startGroup runs a group whose slow member takes about slowRate records a second at most.
func (r *run) startGroup(name string, checker *order.Checker, slowRate int, job groupJob) *group {
	g := &group{run: r, name: r.topic + "-" + name, checker: checker, probed: map[int32]bool{}, homes: map[string]int32{}, moved: map[string]bool{}}
	job.addr, job.topic, job.group, job.each = r.broker.Addr, r.topic, g.name, g.see
	job.pauseEvery = slowRate / int(time.Second/slowPause)
	ctx, cancel := context.WithCancel(r.ctx)
	wait := r.start(name+" group", func() error { return r.client.consume(ctx, job) })
	g.stop = func() {
		cancel()
		wait()
	}
	return g
}

func (g *group) see(partition int32, record order.Record) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if record.Value == probe {
		g.probed[partition] = true
		return
	}
	g.checker.See(record)
	if home, known := g.homes[record.Key]; !known {
		g.homes[record.Key] = partition
	} else if home != partition {
		g.moved[record.Key] = true
	}
}

// awaitMembers returns the members' ids, once each has partitions and all partitions have an owner.
func (g *group) awaitMembers() (ids []string) {
	g.t.Helper()
	g.await("the group shares out its partitions", func() bool {
		time.Sleep(betweenRequests)
		described, err := g.admin.DescribeGroups(g.ctx, g.name)
		owned := 0
		ids = nil
		for _, member := range described[g.name].Members {
			if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 && len(assigned.Topics[0].Partitions) > 0 {
				ids, owned = append(ids, member.MemberID), owned+len(assigned.Topics[0].Partitions)
			}
		}
		return err == nil && described[g.name].State == "Stable" && len(ids) == members && owned == int(g.partitions)
	})
	slices.Sort(ids)
	return ids
}

// awaitPositions probes until the group has found every partition's end, and returns how many records that took.
func (g *group) awaitPositions() (sent int) {
	g.t.Helper()
	prober := g.broker.Client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	defer prober.Close()
	g.await("the group reads every partition", func() bool {
		time.Sleep(betweenRequests)
		var probes []*kgo.Record
		g.mu.Lock()
		for partition := range g.partitions {
			if !g.probed[partition] {
				probes = append(probes, &kgo.Record{Topic: g.topic, Partition: partition, Value: []byte(probe)})
			}
		}
		g.mu.Unlock()
		harness.Must(g.t, prober.ProduceSync(g.ctx, probes...).FirstErr())
		sent += len(probes)
		return len(probes) == 0
	})
	return sent
}

// drain waits until the group has been given every record, or nothing for a long time.
func (g *group) drain() order.Report {
	g.t.Helper()
	report := g.checker.Report()
	for progressed := time.Now(); report.Lost > 0 && time.Since(progressed) < *silence; time.Sleep(10 * time.Millisecond) {
		harness.Must(g.t, context.Cause(g.ctx))
		before := report
		if report = g.checker.Report(); report.Lost < before.Lost {
			progressed = time.Now()
		}
	}
	return report
}
