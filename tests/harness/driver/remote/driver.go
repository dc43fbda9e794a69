package remote

import (
	"context"
	"strconv"

	"weir/tests/harness/driver"
)

// Driver returns the driver that hands every job to the program.
func (p *Program) Driver(name string, noOffset int64) driver.Driver {
	return driver.Driver{
		Name:             name,
		Produce:          driver.Quietly(p.produce),
		Acknowledgements: p.produce,
		NoOffset:         noOffset,
		Consume:          p.consume,
		Partitions:       p.partitions,
		Admin:            admin{p},
	}
}

func (p *Program) produce(ctx context.Context, job driver.ProduceJob) ([]driver.Placed, error) {
	r := request{Operation: "produce", Codec: job.Codec}
	for _, record := range job.Records {
		r.Records = append(r.Records, [2]string{record.Key, record.Value})
	}
	var told []driver.Placed
	if _, err := p.call(ctx, job.Topic, r, func(placed driver.Placed) { told = append(told, placed) }); err != nil {
		return nil, err
	}
	return told, nil
}

func (p *Program) consume(ctx context.Context, job driver.ConsumeJob) error {
	_, err := p.call(ctx, job.Topic, request{Operation: "consume", Group: job.Group, Latest: job.Latest, Count: job.Count}, job.Each)
	return err
}

func (p *Program) partitions(ctx context.Context, topic driver.Topic) (int, error) {
	count, err := p.call(ctx, topic, request{Operation: "partitions"}, nil)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

type admin struct{ *Program }

func (a admin) change(ctx context.Context, topic driver.Topic, r request) error {
	_, err := a.call(ctx, topic, r, nil)
	return err
}

func (a admin) Create(ctx context.Context, topic driver.Topic, partitions int32) error {
	return a.change(ctx, topic, request{Operation: "create", Partitions: partitions})
}

func (a admin) Grow(ctx context.Context, topic driver.Topic, partitions int32) error {
	return a.change(ctx, topic, request{Operation: "grow", Partitions: partitions})
}

func (a admin) Set(ctx context.Context, topic driver.Topic, setting, value string) error {
	return a.change(ctx, topic, request{Operation: "set", Setting: setting, Value: value})
}

func (a admin) Get(ctx context.Context, topic driver.Topic, setting string) (string, error) {
	return a.call(ctx, topic, request{Operation: "get", Setting: setting}, nil)
}

func (a admin) Delete(ctx context.Context, topic driver.Topic) error {
	return a.change(ctx, topic, request{Operation: "delete"})
}
