package kafka

import "weir/core/group"

func groupIdentity(memberID string, instanceID *string) group.Identity {
	return group.Identity{MemberID: memberID, InstanceID: emptyIfNull(instanceID)}
}

func groupCaller(groupID, memberID string, instanceID *string, generation int32) group.Caller {
	return group.Caller{Group: groupID, Identity: groupIdentity(memberID, instanceID), Generation: generation}
}

// firstOffsetsByID is the version of OffsetCommit and OffsetFetch from which they name topics by id.
const firstOffsetsByID = 10

// offsetsTopic returns the name of a topic in one of those requests.
func (c *conn) offsetsTopic(version int16, name string, id [16]byte) (string, error) {
	if version < firstOffsetsByID {
		return name, nil
	}
	info, err := c.broker.TopicByID(c.session, id)
	return info.Name, err
}
