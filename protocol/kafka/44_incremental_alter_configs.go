package kafka

import (
	"context"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/fault"
)

// incrementalAlterConfigs sets, unsets, or edits as lists, the settings that it names, and leaves the others alone.
func (c *conn) incrementalAlterConfigs(ctx context.Context, req *kmsg.IncrementalAlterConfigsRequest) *kmsg.IncrementalAlterConfigsResponse {
	resp := kmsg.NewPtrIncrementalAlterConfigsResponse()
	resourceOf := func(r kmsg.IncrementalAlterConfigsRequestResource) resource {
		return resource{r.ResourceType, r.ResourceName}
	}
	eachOnce(req.Resources, resourceOf, func(wanted kmsg.IncrementalAlterConfigsRequestResource, err error) {
		if err == nil {
			err = c.alter(ctx, resourceOf(wanted), slices.DeleteFunc(wanted.Configs, clearsThrottle), broker.Alteration{ValidateOnly: req.ValidateOnly})
		}
		resp.Resources = append(resp.Resources, kmsg.IncrementalAlterConfigsResponseResource{
			ErrorCode: fault.Code(err), ErrorMessage: errorText(err), ResourceType: wanted.ResourceType, ResourceName: wanted.ResourceName,
		})
	})
	return resp
}

// clearsThrottle is true of what kafka-reassign-partitions sends when it is done. Weir never has these settings to clear.
func clearsThrottle(e edit) bool {
	return e.Op == kmsg.IncrementalAlterConfigOpDelete && slices.Contains([]string{
		"leader.replication.throttled.rate", "follower.replication.throttled.rate", "replica.alter.log.dirs.io.max.bytes.per.second",
	}, e.Name)
}

// editList returns a list setting's value in effect, with items appended or subtracted.
func editList(layers catalog.Layers, name string, op kmsg.IncrementalAlterConfigOp, items string) (string, error) {
	if op != kmsg.IncrementalAlterConfigOpAppend && op != kmsg.IncrementalAlterConfigOpSubtract {
		return "", fault.New(kerr.InvalidRequest, "there is no operation %d on settings", op)
	}
	if err := catalog.CheckSettingName(name); err != nil {
		return "", err
	}
	settings := catalog.Describe(layers)
	at := slices.IndexFunc(settings, func(s catalog.Described) bool { return s.Name == name && s.Type == catalog.TypeList })
	if at < 0 {
		return "", fault.New(kerr.InvalidConfig, "%s is not a list, so it can only be set or deleted", name)
	}
	current, edited := catalog.ListItems(settings[at].Value), catalog.ListItems(items)
	if op == kmsg.IncrementalAlterConfigOpAppend {
		return strings.Join(slices.Concat(current, without(edited, current)), ","), nil
	}
	return strings.Join(without(current, edited), ","), nil
}

func without(items, unwanted []string) []string {
	return slices.DeleteFunc(items, func(item string) bool { return slices.Contains(unwanted, item) })
}
