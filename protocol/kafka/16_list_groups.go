package kafka

import (
	"context"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (c *conn) listGroups(_ context.Context, req *kmsg.ListGroupsRequest) *kmsg.ListGroupsResponse {
	wantsState, wantsType := groupFilter(req.StatesFilter), groupFilter(req.TypesFilter)
	resp := kmsg.NewPtrListGroupsResponse()
	for _, summary := range c.broker.ListGroups(c.session) {
		if wantsState(string(summary.State)) && wantsType(summary.Type) {
			resp.Groups = append(resp.Groups, kmsg.ListGroupsResponseGroup{
				Group: summary.ID, ProtocolType: summary.ProtocolType, GroupState: string(summary.State), GroupType: summary.Type,
			})
		}
	}
	return resp
}

// groupFilter passes the given names, in any case. With no names it passes everything.
func groupFilter(names []string) func(string) bool {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[strings.ToLower(strings.TrimSpace(name))] = true
	}
	return func(name string) bool { return len(wanted) == 0 || wanted[strings.ToLower(name)] }
}
