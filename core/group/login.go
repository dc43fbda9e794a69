package group

import "github.com/twmb/franz-go/pkg/kbin"

// Login is the user that a member acts as. It is stored, so that the member's rights are known after a restart.
type Login struct {
	Principal  string
	ByPassword bool
}

// appendLogin adds what an entry's drawing calls a login:
//
//	"principal" | 1 byte, which is 1 if it gave a password
func appendLogin(entry []byte, l Login) []byte {
	return kbin.AppendBool(appendBytes(entry, l.Principal), l.ByPassword)
}

func decodeLogin(d *decoder) Login { return Login{Principal: d.text(), ByPassword: d.Bool()} }

// mayRead reports whether a member's user may read a topic now. As on Kafka, it needs no such right to subscribe.
func (c *Coordinator) mayRead(who *consumer, topic string) bool {
	if c.options.ReadRights == nil {
		return true
	}
	if who.mayRead == nil {
		who.mayRead = c.options.ReadRights(who.login, who.host)
	}
	return who.mayRead(topic)
}

// hasReader reports whether any of the members may read the topic.
func (c *Coordinator) hasReader(r *reading) bool {
	for _, who := range r.consumers {
		if c.mayRead(who, r.topic) {
			return true
		}
	}
	return false
}
