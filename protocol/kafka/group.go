package kafka

import "weir/core/group"

func groupIdentity(memberID string, instanceID *string) group.Identity {
	return group.Identity{MemberID: memberID, InstanceID: emptyIfNull(instanceID)}
}

func groupCaller(groupID, memberID string, instanceID *string, generation int32) group.Caller {
	return group.Caller{Group: groupID, Identity: groupIdentity(memberID, instanceID), Generation: generation}
}

func emptyIfNull(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// distinctGroups drops repeats, so that a short request cannot ask for one large answer many times over.
func distinctGroups(ids []string) []string {
	var distinct []string
	seen := map[string]bool{}
	for _, id := range ids {
		if !seen[id] {
			seen[id] = true
			distinct = append(distinct, id)
		}
	}
	return distinct
}
