package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"weir/tests/harness/proc"
)

const (
	// weirPartitionFactor is how many times as many partitions Weir must hold as Kafka.
	weirPartitionFactor = 10
	weirOpenFiles       = 1024
	partitionsPerTopic  = 1000
)

// sizePair is two measures that are taken from the same processes.
type sizePair struct {
	group   string
	rows    func() [2]row
	measure func(b *bench, ctx context.Context, name string, rows *[2]row) error
}

var sizePairs = append([]sizePair{
	{goalsGroup, func() [2]row {
		return [2]row{newRow("start", waitingTime, 40), newRow("idle-memory", residentMemory, 15)}
	}, (*bench).measureEmpty},
	{goalsGroup, func() [2]row {
		return [2]row{newRow("partitions-memory", residentMemory, 2), newRow("recovery", waitingTime, 6)}
	}, (*bench).measureCrowded},
	{diskGroup, func() [2]row {
		return [2]row{newRow("compaction", waitingTime, 1), newRow("compaction-cpu", waitingTime, 1)}
	}, (*bench).measureCompaction},
}, diskPairs()...)

// measureEmpty times the start on an empty data directory, and then takes the memory of the idle broker.
func (b *bench) measureEmpty(ctx context.Context, name string, rows *[2]row) error {
	for range b.rounds {
		began := time.Now()
		on, err := b.launcher.start(ctx, name, proc.Weir{})
		if err != nil {
			return err
		}
		took := time.Since(began)
		// For Kafka that includes the tool that formats its storage, which the process's age leaves out.
		age, ageErr := ageAtMost(on.PID())
		idleErr := awaitIdle(on)
		resident, residentErr := residentBytes(on.PID())
		err = on.blame(errors.Join(ageErr, idleErr, residentErr))
		on.discard()
		if err != nil {
			return err
		}
		rows[0].note(name, min(took, age).Seconds())
		rows[1].note(name, resident)
	}
	return nil
}

// measureCrowded puts a record in each of many partitions and takes the memory. Then it kills the broker, and times
// a new one until every record has been read back. It does so once, since Kafka takes long.
func (b *bench) measureCrowded(ctx context.Context, name string, rows *[2]row) (err error) {
	partitions, limit := b.crowdOf(name), ""
	if name == weirName {
		limit = fmt.Sprintf(" under `ulimit -n %d`", weirOpenFiles)
	}
	on, err := b.launcher.start(ctx, name, proc.Weir{OpenFiles: weirOpenFiles})
	if err != nil {
		return err
	}
	defer on.discard()
	defer func() { err = on.blame(err) }()
	topics, err := b.populate(ctx, on, partitions)
	if err != nil {
		return err
	}
	idleErr := awaitIdle(on)
	resident, residentErr := residentBytes(on.PID())
	files, filesErr := openFiles(on.PID())
	if err := errors.Join(idleErr, residentErr, filesErr); err != nil {
		return err
	}
	rows[0].note(name, resident)
	rows[0].Details[name] = fmt.Sprintf("%d partitions, %d open files%s", partitions, files, limit)

	on.Kill()
	began := time.Now()
	if err := on.Start(ctx); err != nil {
		return err
	}
	if err := readOneRecordEach(on, topics); err != nil {
		return err
	}
	rows[1].note(name, time.Since(began).Seconds())
	rows[1].Details[name] = fmt.Sprintf("%d partitions", partitions)
	return nil
}

// crowdOf returns how many partitions the named broker must hold.
func (b *bench) crowdOf(name string) int {
	if name == weirName {
		return b.crowd * weirPartitionFactor
	}
	return b.crowd
}

// freshTopics names enough topics for so many partitions.
func (b *bench) freshTopics(partitions int) (topics []topic) {
	for left := partitions; left > 0; left -= partitionsPerTopic {
		topics = append(topics, b.freshTopic(min(left, partitionsPerTopic)))
	}
	return topics
}

// populate makes topics on their default settings, with one record in each partition.
func (b *bench) populate(ctx context.Context, on *broker, partitions int) ([]topic, error) {
	c, err := dial(on.Addr)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	topics := b.freshTopics(partitions)
	for _, t := range topics {
		requests, err := newLoad(shape{
			Partitions: t.partitions, Connections: 1, Batches: t.partitions, Records: 1, ValueBytes: 100, Codec: "none",
		})
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		if err := t.create(c, nil); err != nil {
			return nil, err
		}
		p, err := newProducer(c, t, requests[0], effectsByLength{})
		if err != nil {
			return nil, err
		}
		if err := p.produceOne(); err != nil {
			return nil, err
		}
	}
	return topics, nil
}

func readOneRecordEach(on *broker, topics []topic) error {
	c, err := dial(on.Addr)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, t := range topics {
		err := retry(func() error {
			_, err := t.readBack(c, int64(t.partitions))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
