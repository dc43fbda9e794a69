package group

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
)

// consumerProtocolType marks the groups whose metadata and assignments are about topics and partitions.
const consumerProtocolType = "consumer"

// consumer is a member seen as a reader of topics. It keeps what it owns through a rebalance, until the next
// generation settles.
type consumer struct {
	memberID, clientID, host string
	login                    Login
	mayRead                  func(topic string) bool // made when first needed
	subscribed               []string                // sorted
	owned                    map[string][]int32      // by topic
	generation               int32                   // of a classic group
	opaque                   bool                    // its subscription or assignment could not be decoded
}

// decodeConsumer reads only the fields that every version of the consumer protocol begins with:
//
//	subscription: version int16 | [topic string] | ...
//	assignment:   version int16 | [topic string | [partition int32]] | ...
func decodeConsumer(p Profile, subscription, assignment []byte) *consumer {
	who := &consumer{memberID: p.MemberID, clientID: p.ClientID, host: p.Host, login: p.Login}
	r := kbin.Reader{Src: subscription}
	r.Int16()
	for n := r.ArrayLen(); n > 0 && r.Ok(); n-- {
		who.subscribed = append(who.subscribed, r.String())
	}
	if !r.Ok() {
		who.subscribed, who.opaque = nil, true
	}
	slices.Sort(who.subscribed)
	if len(assignment) == 0 {
		return who
	}
	who.owned = map[string][]int32{}
	r = kbin.Reader{Src: assignment}
	r.Int16()
	for n := r.ArrayLen(); n > 0 && r.Ok(); n-- {
		topic := r.String()
		partitions := who.owned[topic]
		for n := r.ArrayLen(); n > 0 && r.Ok(); n-- {
			partitions = append(partitions, r.Int32())
		}
		who.owned[topic] = partitions
	}
	if !r.Ok() {
		who.owned, who.opaque = nil, true
	}
	return who
}

func (who *consumer) equal(other *consumer) bool {
	return who.clientID == other.clientID && who.host == other.host && who.login == other.login && slices.Equal(who.subscribed, other.subscribed) &&
		maps.EqualFunc(who.owned, other.owned, slices.Equal)
}

func (who *consumer) subscribes(topic string) bool {
	_, found := slices.BinarySearch(who.subscribed, topic)
	return found
}

// eachTopic visits what the consumer subscribes to or owns a part of, in no order and some topics twice.
func (who *consumer) eachTopic(visit func(topic string)) {
	for _, topic := range who.subscribed {
		visit(topic)
	}
	for topic := range who.owned {
		visit(topic)
	}
}
