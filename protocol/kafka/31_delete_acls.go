package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// deleteACLs removes what the filters pick, and lists it.
func (c *conn) deleteACLs(_ context.Context, req *kmsg.DeleteACLsRequest) *kmsg.DeleteACLsResponse {
	filters := make([]access.Filter, len(req.Filters))
	for i, f := range req.Filters {
		filters[i] = access.Filter{
			Principal: f.Principal, Host: f.Host, Name: f.ResourceName,
			Permission: f.PermissionType, Operation: f.Operation, Type: f.ResourceType, Pattern: f.ResourcePatternType,
		}
	}
	removed, err := c.broker.RemoveACLs(c.session, filters)
	resp := kmsg.NewPtrDeleteACLsResponse()
	for i := range filters {
		result := kmsg.DeleteACLsResponseResult{ErrorCode: fault.Code(err), ErrorMessage: errorText(err)}
		for j := 0; err == nil && j < len(removed[i]); j++ {
			a := removed[i][j]
			result.MatchingACLs = append(result.MatchingACLs, kmsg.DeleteACLsResponseResultMatchingACL{
				Principal: a.Principal, Host: a.Host, ResourceName: a.Name,
				PermissionType: a.Permission, Operation: a.Operation, ResourceType: a.Type, ResourcePatternType: a.Pattern,
			})
		}
		resp.Results = append(resp.Results, result)
	}
	return resp
}
