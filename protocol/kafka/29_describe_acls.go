package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/access"
	"weir/core/fault"
)

// describeACLs lists the ACLs that a filter picks, by resource.
func (c *conn) describeACLs(_ context.Context, req *kmsg.DescribeACLsRequest) *kmsg.DescribeACLsResponse {
	acls, err := c.broker.ACLs(c.session, access.Filter{
		Principal: req.Principal, Host: req.Host, Name: req.ResourceName,
		Permission: req.PermissionType, Operation: req.Operation, Type: req.ResourceType, Pattern: req.ResourcePatternType,
	})
	resp := &kmsg.DescribeACLsResponse{ErrorCode: fault.Code(err), ErrorMessage: errorText(err)}
	for i, a := range acls {
		if i == 0 || a.Type != acls[i-1].Type || a.Name != acls[i-1].Name || a.Pattern != acls[i-1].Pattern {
			resp.Resources = append(resp.Resources, kmsg.DescribeACLsResponseResource{ResourceType: a.Type, ResourceName: a.Name, ResourcePatternType: a.Pattern})
		}
		last := &resp.Resources[len(resp.Resources)-1]
		last.ACLs = append(last.ACLs, kmsg.DescribeACLsResponseResourceACL{Principal: a.Principal, Host: a.Host, Operation: a.Operation, PermissionType: a.Permission})
	}
	return resp
}
