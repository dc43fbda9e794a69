package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/access"
	"weir/core/catalog"
	"weir/protocol/admin"
)

const (
	// answerPatience is how long a broker may take to show that it is there.
	answerPatience = 15 * time.Second
	// deliveryPatience is how long a record may wait to be stored. It outlasts the longest hold of a routed topic.
	deliveryPatience = time.Minute
)

// Kafka is a command's way to the Kafka listener of any broker, and to its user.
type Kafka struct {
	Output
	Addr string
	// Access has the client's options for TLS and credentials.
	Access []kgo.Opt
}

// newClient returns a client that has yet to connect.
func (k Kafka) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	// Weir matches a fetch to its group by address and client id, so two commands must not share one.
	common := []kgo.Opt{kgo.SeedBrokers(k.Addr), kgo.ClientID(fmt.Sprint("weir-", os.Getpid()))}
	client, err := kgo.NewClient(append(append(common, k.Access...), options...)...)
	if err != nil {
		return nil, Fail(ExitUsage, "%w", err)
	}
	return client, nil
}

// connect returns a client once a broker has answered it.
func (k Kafka) connect(ctx context.Context, options ...kgo.Opt) (*kgo.Client, error) {
	client, err := k.newClient(options...)
	if err != nil {
		return nil, err
	}
	if err := k.ping(ctx, client); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

func (k Kafka) ping(ctx context.Context, client *kgo.Client) error {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	err := client.Ping(ctx)
	_, refused := errors.AsType[*kerr.Error](err)
	_, hungUp := errors.AsType[*kgo.ErrFirstReadEOF](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return access.ErrLogin
	case untrusted:
		return admin.Untrusted(k.Addr, err)
	case refused, hungUp:
		return fmt.Errorf("cannot get in at %s: %w\nGive --user if the broker asks for a login, and --tls or --tls-ca only if it serves TLS", k.Addr, err)
	case err != nil:
		return Fail(ExitUnreachable, "no Kafka broker answers at %s (%w).\n%s", k.Addr, err, KafkaListener.Advice())
	}
	return nil
}

// partitionCount also checks that the topic has the partition that the user chose, if any. It creates nothing.
func partitionCount(ctx context.Context, client *kgo.Client, topic string, chosen *int32) (int32, error) {
	if err := catalog.CheckTopicName(topic); err != nil {
		return 0, Fail(ExitUsage, "%w", err)
	}
	topics, err := kadm.NewClient(client).ListTopicsWithInternal(ctx, topic)
	if err == nil {
		err = topics[topic].Err
	}
	count := int32(len(topics[topic].Partitions))
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return 0, Fail(ExitNotFound, "there is no topic %s\n`weir topic list` shows the topics, and `weir topic create` makes one", topic)
	case err != nil:
		return 0, fmt.Errorf("topic %s: %w", topic, err)
	case chosen != nil && *chosen >= count:
		return 0, Fail(ExitNotFound, "topic %s has no partition %d: give --partition from 0 to %d", topic, *chosen, count-1)
	}
	return count, nil
}

// boundedDelivery makes a producer give up on a broker that has gone away.
func boundedDelivery() []kgo.Opt {
	const mostBufferedBytes = 2 * MostBatchBytes
	return []kgo.Opt{kgo.RecordDeliveryTimeout(deliveryPatience), kgo.AllowIdempotentProduceCancellation(), kgo.MaxBufferedBytes(mostBufferedBytes)}
}
