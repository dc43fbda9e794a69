package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/fault"
)

func (c *conn) deleteGroups(_ context.Context, req *kmsg.DeleteGroupsRequest) *kmsg.DeleteGroupsResponse {
	ids := distinct(req.Groups)
	resp := kmsg.NewPtrDeleteGroupsResponse()
	for i, err := range c.broker.DeleteGroups(c.session, ids) {
		resp.Groups = append(resp.Groups, kmsg.DeleteGroupsResponseGroup{Group: ids[i], ErrorCode: fault.Code(err), ErrorMessage: errorText(err)})
	}
	return resp
}
