//go:build compat

package differential

import "github.com/twmb/franz-go/pkg/kmsg"

// accessStory asks brokers that have no authentication, which keep users but take no ACLs and no login.
func accessStory(p *pair) {
	const topic, literal, read, allow = kmsg.ACLResourceTypeTopic, kmsg.ACLResourcePatternTypeLiteral, kmsg.ACLOperationRead, kmsg.ACLPermissionTypeAllow
	name := p.name("user")
	for range 6 {
		p.ask(&kmsg.SASLHandshakeRequest{Mechanism: "PLAIN"})
		p.ask(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("token")})
		p.ask(&kmsg.DescribeACLsRequest{ResourceType: topic, ResourcePatternType: literal, Operation: read, PermissionType: allow})
		p.ask(&kmsg.CreateACLsRequest{Creations: []kmsg.CreateACLsRequestCreation{{
			ResourceType: topic, ResourceName: "t", ResourcePatternType: literal, Principal: "User:" + name, Host: "*", Operation: read, PermissionType: allow,
		}}})
		p.ask(&kmsg.DeleteACLsRequest{Filters: []kmsg.DeleteACLsRequestFilter{{ResourceType: topic, ResourcePatternType: literal, Operation: read, PermissionType: allow}}})
	}
	for range 8 {
		var alter kmsg.AlterUserSCRAMCredentialsRequest
		if mechanism := mostly[int8](p, oneOf[int8](p, 1, 2), 0, 3); p.IntN(3) == 0 {
			alter.Deletions = []kmsg.AlterUserSCRAMCredentialsRequestDeletion{{Name: name, Mechanism: mechanism}}
		} else {
			alter.Upsertions = []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{{
				Name: name, Mechanism: mechanism, Iterations: mostly[int32](p, 8192, 4095, 16385), Salt: []byte("salt"), SaltedPassword: []byte("salted"),
			}}
		}
		p.ask(&alter)
		asked := []kmsg.DescribeUserSCRAMCredentialsRequestUser{{Name: name}}
		p.ask(&kmsg.DescribeUserSCRAMCredentialsRequest{Users: mostly(p, asked, append(asked, asked...))})
	}
}
