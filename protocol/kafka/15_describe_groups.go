package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
	"weir/core/group"
)

// describeGroups knows only classic groups, as on Kafka. ConsumerGroupDescribe is for the others.
func (c *conn) describeGroups(_ context.Context, req *kmsg.DescribeGroupsRequest) *kmsg.DescribeGroupsResponse {
	resp := kmsg.NewPtrDescribeGroupsResponse()
	for _, id := range distinct(req.Groups) {
		description, err := c.broker.DescribeGroup(c.session, id)
		if description.Type == group.ConsumerType {
			description = group.Description{Summary: group.Summary{State: group.Dead}}
			err = fault.New(kerr.GroupIDNotFound, "group %q is under the consumer protocol", id)
		}
		if req.Version < 6 && errors.Is(err, kerr.GroupIDNotFound) {
			err = nil // the state, Dead, says it
		}
		described := kmsg.NewDescribeGroupsResponseGroup()
		described.Group, described.State = id, string(description.State)
		described.ProtocolType, described.Protocol = description.ProtocolType, description.Protocol
		if err != nil {
			described.ErrorCode, described.ErrorMessage = fault.Code(err), errorText(err)
		} else if req.IncludeAuthorizedOperations {
			described.AuthorizedOperations = c.operationsOn(kmsg.ACLResourceTypeGroup, id)
		}
		for _, member := range description.Members {
			described.Members = append(described.Members, kmsg.DescribeGroupsResponseGroupMember{
				MemberID: member.MemberID, InstanceID: nullIfEmpty(member.InstanceID),
				ClientID: member.ClientID, ClientHost: "/" + member.Host, // as Java prints an address
				ProtocolMetadata: member.Metadata, MemberAssignment: member.Assignment,
			})
		}
		resp.Groups = append(resp.Groups, described)
	}
	return resp
}
