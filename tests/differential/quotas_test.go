//go:build compat

package differential

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// quotasStory gives every entity a name of its own, so that no quota reaches another story's client.
func quotasStory(p *pair) {
	type part = kmsg.AlterClientQuotasRequestEntryEntity
	type component = kmsg.DescribeClientQuotasRequestComponent
	for range 12 {
		name := p.name(fmt.Sprint("user-", p.Uint32()))
		user, client := part{Type: "user", Name: &name}, part{Type: "client-id", Name: oneOf(p, &name, nil)}
		entity := mostly(p, oneOf(p, []part{user}, []part{user, client}), []part{}, []part{{Type: "shelf", Name: &name}})
		op := kmsg.AlterClientQuotasRequestEntryOp{
			Key: mostly(p, oneOf(p, "producer_byte_rate", "consumer_byte_rate"), "no_such_rate"), Value: mostly(p, 1000.0, 0, -1, 1.5), Remove: mostly(p, false, true),
		}
		request := &kmsg.AlterClientQuotasRequest{ValidateOnly: mostly(p, false, true), Entries: []kmsg.AlterClientQuotasRequestEntry{{
			Entity: entity, Ops: []kmsg.AlterClientQuotasRequestEntryOp{op},
		}}}
		byUser := component{EntityType: "user", Match: &name}
		if p.ask(request).(*kmsg.AlterClientQuotasResponse).Entries[0].ErrorCode == 0 && !request.ValidateOnly && !op.Remove {
			p.await("the quota", &kmsg.DescribeClientQuotasRequest{Components: []component{byUser}}, func(r kmsg.Response) bool {
				return len(r.(*kmsg.DescribeClientQuotasResponse).Entries) > 0
			})
		}
		other := component{EntityType: mostly(p, "client-id", "user", "ip", "shelf", ""), MatchType: mostly[kmsg.QuotasMatchType](p, kmsg.QuotasMatchType(1+p.IntN(2)), 0, 3)}
		p.ask(&kmsg.DescribeClientQuotasRequest{Strict: p.coin(), Components: []component{byUser, other}[:1+p.IntN(2)]})
	}
}
