package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/fault"
)

// alterConfigs replaces a resource's run-time settings with those given.
func (c *conn) alterConfigs(ctx context.Context, req *kmsg.AlterConfigsRequest) *kmsg.AlterConfigsResponse {
	resp := kmsg.NewPtrAlterConfigsResponse()
	resourceOf := func(r kmsg.AlterConfigsRequestResource) resource { return resource{r.ResourceType, r.ResourceName} }
	eachOnce(req.Resources, resourceOf, func(wanted kmsg.AlterConfigsRequestResource, err error) {
		if err == nil {
			var edits []edit
			for _, config := range wanted.Configs {
				edits = append(edits, edit{Name: config.Name, Op: kmsg.IncrementalAlterConfigOpSet, Value: config.Value})
			}
			err = c.alter(ctx, resourceOf(wanted), edits, broker.Alteration{Replace: true, ValidateOnly: req.ValidateOnly})
		}
		resp.Resources = append(resp.Resources, kmsg.AlterConfigsResponseResource{
			ErrorCode: fault.Code(err), ErrorMessage: errorText(err), ResourceType: wanted.ResourceType, ResourceName: wanted.ResourceName,
		})
	})
	return resp
}
