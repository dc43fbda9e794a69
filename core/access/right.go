// Package access keeps the users and the ACLs, and says who may do what. Its terms and rules are Kafka's.
package access

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

// ClusterName is the name of the one resource of the cluster type.
const ClusterName = "kafka-cluster"

const (
	topic         = kmsg.ACLResourceTypeTopic
	group         = kmsg.ACLResourceTypeGroup
	cluster       = kmsg.ACLResourceTypeCluster
	transactional = kmsg.ACLResourceTypeTransactionalId
)

// Right is an operation on a type of resource.
type Right struct {
	Operation kmsg.ACLOperation
	Type      kmsg.ACLResourceType
}

// The rights that requests need.
var (
	ReadTopic            = Right{kmsg.ACLOperationRead, topic}
	WriteTopic           = Right{kmsg.ACLOperationWrite, topic}
	CreateTopic          = Right{kmsg.ACLOperationCreate, topic}
	DeleteTopic          = Right{kmsg.ACLOperationDelete, topic}
	AlterTopic           = Right{kmsg.ACLOperationAlter, topic}
	DescribeTopic        = Right{kmsg.ACLOperationDescribe, topic}
	DescribeTopicConfigs = Right{kmsg.ACLOperationDescribeConfigs, topic}
	AlterTopicConfigs    = Right{kmsg.ACLOperationAlterConfigs, topic}

	ReadGroup            = Right{kmsg.ACLOperationRead, group}
	DeleteGroup          = Right{kmsg.ACLOperationDelete, group}
	DescribeGroup        = Right{kmsg.ACLOperationDescribe, group}
	DescribeGroupConfigs = Right{kmsg.ACLOperationDescribeConfigs, group}
	AlterGroupConfigs    = Right{kmsg.ACLOperationAlterConfigs, group}

	CreateInCluster        = Right{kmsg.ACLOperationCreate, cluster}
	AlterCluster           = Right{kmsg.ACLOperationAlter, cluster}
	DescribeCluster        = Right{kmsg.ACLOperationDescribe, cluster}
	DescribeClusterConfigs = Right{kmsg.ACLOperationDescribeConfigs, cluster}
	AlterClusterConfigs    = Right{kmsg.ACLOperationAlterConfigs, cluster}
	ClusterAction          = Right{kmsg.ACLOperationClusterAction, cluster}
	IdempotentWrite        = Right{kmsg.ACLOperationIdempotentWrite, cluster}

	WriteTransaction    = Right{kmsg.ACLOperationWrite, transactional}
	DescribeTransaction = Right{kmsg.ACLOperationDescribe, transactional}
)

// In the tables of requests, these two stand where no ACL is needed.
var (
	// Public is served before any login.
	Public = Right{Operation: kmsg.ACLOperationAny}
	// LoggedIn is served to whoever the listener has let in.
	LoggedIn = Right{Operation: kmsg.ACLOperationAll}
)

// OnCluster reports whether the right is one that needs no resource's name.
func (r Right) OnCluster() bool { return r.Type == cluster }

// Exists reports whether the operation is one that the type of resource has.
func (r Right) Exists() bool {
	return r.Operation == kmsg.ACLOperationAll || types[r.Type].operations&(1<<r.Operation) != 0
}

// Operations has bit 1<<n for operation n, as Kafka's replies do.
type Operations int32

const (
	configOperations  Operations = 1<<kmsg.ACLOperationDescribe | 1<<kmsg.ACLOperationDescribeConfigs | 1<<kmsg.ACLOperationAlterConfigs
	groupOperations              = configOperations | 1<<kmsg.ACLOperationRead | 1<<kmsg.ACLOperationDelete
	topicOperations              = groupOperations | 1<<kmsg.ACLOperationWrite | 1<<kmsg.ACLOperationCreate | 1<<kmsg.ACLOperationAlter
	clusterOperations            = configOperations | 1<<kmsg.ACLOperationCreate | 1<<kmsg.ACLOperationAlter |
		1<<kmsg.ACLOperationClusterAction | 1<<kmsg.ACLOperationIdempotentWrite
)

// types has, for each type of resource that Weir has, its operations and the error that refuses one.
var types = [...]struct {
	operations Operations
	denial     *kerr.Error
}{
	topic:         {topicOperations, kerr.TopicAuthorizationFailed},
	group:         {groupOperations, kerr.GroupAuthorizationFailed},
	cluster:       {clusterOperations, kerr.ClusterAuthorizationFailed},
	transactional: {1<<kmsg.ACLOperationWrite | 1<<kmsg.ACLOperationDescribe, kerr.TransactionalIDAuthorizationFailed},
}

// Denial is the error for a principal that lacks the right on a resource.
func (r Right) Denial(principal, name string) error {
	resource := "the cluster"
	if !r.OnCluster() {
		resource = fmt.Sprintf("%s %.249q", r.Type, name)
	}
	return fault.New(types[r.Type].denial, "%s has no right to %s on %s: an administrator can give it with `weir acl add`", principal, r.Operation, resource)
}

// IsDenial reports whether err says that a right is lacking.
func IsDenial(err error) bool {
	for _, t := range types {
		if t.denial != nil && errors.Is(err, t.denial) {
			return true
		}
	}
	return false
}
