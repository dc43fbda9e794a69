package cli

import (
	"cmp"
	"context"
	"fmt"

	"weir/protocol/admin"
)

// CreateTopic creates a topic.
func (r Remote) CreateTopic(ctx context.Context, name string, p Proposal) error {
	topic, err := r.Client.CreateTopic(ctx, admin.NewTopic{Name: name, Partitions: p.Partitions, Settings: p.Set})
	if err != nil {
		return advise(err)
	}
	return r.Print(topic, func(page *Page) { page.Line("Created topic %s: %s.", name, shape(topic.Summary())) })
}

// shape says how many partitions a topic has, and who chooses among them.
func shape(t admin.TopicSummary) string {
	text := counted(t.Partitions, "partition")
	if t.Active < t.Partitions {
		text += fmt.Sprintf(" (%s active)", number(t.Active))
	}
	if t.Partitioner == "" {
		return text + ", not routed"
	}
	return text + ", routed by " + t.Partitioner
}

// ListTopics prints every topic.
func (r Remote) ListTopics(ctx context.Context) error {
	topics, err := r.Client.Topics(ctx)
	if err != nil {
		return err
	}
	return r.Print(topics, func(page *Page) {
		if len(topics) == 0 {
			page.Line("There are no topics. `weir topic create NAME` makes one.")
			return
		}
		table := Table{{"TOPIC", "PARTITIONS", "ACTIVE", "PARTITIONER", "OFFSETS", "SIZE"}}
		for _, t := range topics {
			state := ""
			if t.Changing {
				state = "changing"
			} else if t.FailedChange != "" {
				state = "a change failed"
			}
			table.Row(t.Name, t.Partitions, t.Active, cmp.Or(t.Partitioner, "-"), number(t.Offsets), byteSize(t.Bytes), state)
		}
		page.Table(table)
	})
}

// DeleteTopic deletes the one topic that has exactly this name.
func (r Remote) DeleteTopic(ctx context.Context, name string) error {
	deletion, err := r.Client.DeleteTopic(ctx, name)
	if err != nil {
		return advise(err)
	}
	return r.Print(deletion, func(page *Page) { page.Line("Deleted topic %s, its records and the groups' offsets on it.", name) })
}
