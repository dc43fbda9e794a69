package kafka

import (
	"bytes"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/xdg-go/scram"

	"weir/core/access"
	"weir/core/fault"
)

const plainMechanism = "PLAIN"

var saslMechanisms = []string{string(access.ScramSHA512), string(access.ScramSHA256), plainMechanism}

// errRepeatedNonce keeps the user of an old kcat from looking for a fault in the password. Kafka 4 refuses such a login too.
var errRepeatedNonce = fault.New(kerr.SaslAuthenticationFailed,
	"authentication failed: the client changed SCRAM's nonce, as librdkafka does before 2.6.1: upgrade it, or use PLAIN over TLS")

// saslStep answers a client's token. It names the user once that is proven. It gives no reason for a failure, which
// could quote the token, and so a password.
type saslStep func(token string) (answer, user string, ok bool)

// plainStep reads RFC 4616's one message: whom to act as, the user and the password, with zeros between them.
func (c *conn) plainStep(token string) (answer, user string, ok bool) {
	fields := strings.Split(token, "\x00")
	if len(fields) != 3 || !actsAsItself(fields[0], fields[1]) || c.broker.CheckPassword(c.ctx, c.session, fields[1], fields[2]) != nil {
		return "", "", false
	}
	return "", fields[1], true
}

func actsAsItself(wanted, user string) bool { return wanted == "" || wanted == user }

func (c *conn) scramSteps(mechanism access.Mechanism) (saslStep, error) {
	var stored access.Credential
	server, err := scram.HashGeneratorFcn(mechanism.Hash).NewServer(func(user string) (scram.StoredCredentials, error) {
		stored = c.broker.Credential(user, mechanism)
		return scram.StoredCredentials{
			KeyFactors: scram.KeyFactors{Salt: string(stored.Salt), Iters: stored.Iterations}, StoredKey: stored.StoredKey, ServerKey: stored.ServerKey,
		}, nil
	})
	if err != nil {
		return nil, err
	}
	conversation := server.NewConversation()
	nonce := ""
	return func(token string) (answer, user string, ok bool) {
		if nonce != "" && strings.Contains(token, nonce) && !strings.Contains(token, "r="+nonce) {
			c.login.refusal = errRepeatedNonce
			return "", "", false
		}
		answer, err := conversation.Step(token)
		nonce, _, _ = strings.Cut(strings.TrimPrefix(answer, "r="), ",")
		if conversation.Valid() {
			// The client decides how long ago the credential was read, and the name may be someone else's by now.
			if user = conversation.Username(); !bytes.Equal(c.broker.Credential(user, mechanism).StoredKey, stored.StoredKey) {
				return "", "", false
			}
		}
		return answer, user, err == nil && actsAsItself(conversation.AuthzID(), conversation.Username())
	}, nil
}
