package cli

import (
	"context"
	"slices"

	"weir/core/broker"
	"weir/core/route"
	"weir/protocol/admin"
)

// LocateKey prints where an order key lives and has lived. It then fails if the topic holds no record of it.
func (r Remote) LocateKey(ctx context.Context, name string, key []byte) error {
	topic, err := r.Client.Topic(ctx, name)
	if err != nil {
		return advise(err)
	}
	stop := r.reportReading(ctx, topic)
	location, err := r.Client.LocateKey(ctx, name, key)
	stop()
	if err != nil {
		return advise(err)
	}
	err = r.Print(location, func(page *Page) {
		if location.Next < 0 {
			page.Line("Topic %s is not routed, so the producer chooses the partition of the key's next record.", name)
		} else {
			page.Line("The key's next record goes to partition %d.", location.Next)
		}
		if len(location.Stays) > 0 {
			page.Gap()
			page.Table(stayTable(topic, location.Stays))
		}
	})
	if err == nil && len(location.Stays) == 0 {
		return Fail(ExitNotFound, "topic %s holds no record with the order key %.200q\n"+
			"Give a binary key with --hex. If the partitioner derives the order key, give that and not the record key", name, key)
	}
	return err
}

func stayTable(topic admin.Topic, stays []route.Stay) Table {
	table := Table{{"GENERATION", "PARTITIONER", "PARTITION", "FIRST OFFSET", "LAST OFFSET", "RECORDS"}}
	for _, stay := range stays {
		placer := "-" // its generation began after the topic was described
		if i := slices.IndexFunc(topic.Generations, func(g broker.GenerationInfo) bool { return g.Number == stay.Generation }); i >= 0 {
			placer = placedBy(topic.Generations[i])
		}
		table.Row(stay.Generation, placer, stay.Partition, stay.FirstOffset, stay.LastOffset, number(stay.Records))
	}
	return table
}
