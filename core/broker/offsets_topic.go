package broker

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/catalog"
	"weir/core/fault"
)

// offsetsTopic is where Kafka keeps commits. Weir keeps them in the journal, so here the topic is empty. It exists
// because clients take it for granted once a group has a coordinator, and name it in their subscriptions.
const offsetsTopic = "__consumer_offsets"

var errInternalTopic = fault.New(kerr.InvalidTopicException, "%s is an internal topic, which no client may write to", offsetsTopic)

// Internal reports whether the topic is the broker's own.
func (t TopicInfo) Internal() bool { return t.Name == offsetsTopic }

// FindGroupCoordinator does what Kafka does when a client first looks for a group's coordinator: it creates
// __consumer_offsets. Groups do not depend on that topic, so a failure is no reason to turn the client away.
func (b *Broker) FindGroupCoordinator(_ *Session) {
	if _, missing := b.topics.named(offsetsTopic); missing == nil {
		return
	}
	next := catalog.Topic{Name: offsetsTopic, Partitions: 1, Settings: catalog.Settings{}.Clone()}
	next.Runtime["partitioner"] = catalog.NoPartitioner
	if _, err := b.createTopic(next, false); err != nil {
		b.logger.Debug("did not create a topic", "topic", offsetsTopic, "cause", err)
	}
}
