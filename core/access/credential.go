package access

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"hash"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// Mechanism is a kind of SCRAM, by its name in SASL.
type Mechanism string

// The mechanisms.
const (
	ScramSHA256 Mechanism = "SCRAM-SHA-256"
	ScramSHA512 Mechanism = "SCRAM-SHA-512"
)

// Mechanisms are in the order of Kafka's numbers for them, which start at 1.
var Mechanisms = []Mechanism{ScramSHA256, ScramSHA512}

// Kafka's clients and brokers accept no iterations outside these bounds.
const (
	minIterations = 4096
	maxIterations = 16384
	// saltLength is that of rand.Text, and of the salts that Kafka's tools make.
	saltLength = 26
)

// ErrLogin is the one answer to a login that fails, so that it does not tell whether the user exists.
var ErrLogin = fault.New(kerr.SaslAuthenticationFailed, "authentication failed: the user name or the password is wrong")

// Hash returns the mechanism's hash function.
func (m Mechanism) Hash() hash.Hash {
	if m == ScramSHA512 {
		return sha512.New()
	}
	return sha256.New()
}

func (m Mechanism) sign(key []byte, text string) []byte {
	mac := hmac.New(m.Hash, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// Credential is what RFC 5802 has a server keep of a password. It is not enough to log in with.
type Credential struct {
	Salt       []byte `json:"salt"`
	Iterations int    `json:"iterations"`
	StoredKey  []byte `json:"stored_key"`
	ServerKey  []byte `json:"server_key"`
}

// Credential derives a credential from a password that is salted already.
func (m Mechanism) Credential(salt []byte, iterations int, salted []byte) (Credential, error) {
	stored := m.Hash()
	if iterations < minIterations || iterations > maxIterations {
		return Credential{}, fault.New(kerr.UnacceptableCredential, "%s takes %d to %d iterations, not %d", m, minIterations, maxIterations, iterations)
	}
	if len(salt) == 0 || len(salt) > maxTextBytes || len(salted) == 0 {
		return Credential{}, fault.New(kerr.UnacceptableCredential, "a credential needs a salted password, and a salt of 1 to %d bytes", maxTextBytes)
	}
	stored.Write(m.sign(salted, "Client Key"))
	return Credential{Salt: salt, Iterations: iterations, StoredKey: stored.Sum(nil), ServerKey: m.sign(salted, "Server Key")}, nil
}

// derive takes the password's bytes as they are, as Kafka does.
func (m Mechanism) derive(password string, salt []byte, iterations int) (Credential, error) {
	salted, err := pbkdf2.Key(m.Hash, password, salt, iterations, m.Hash().Size())
	if err != nil {
		return Credential{}, err
	}
	return m.Credential(salt, iterations, salted)
}

// CredentialsFor salts and hashes a password for every mechanism.
func CredentialsFor(password string) (credentials map[Mechanism]Credential, err error) {
	if !isText(password) || strings.Contains(password, "\x00") {
		return nil, fault.New(kerr.UnacceptableCredential, "a password must be 1 to %d bytes of UTF-8, none of them zero", maxTextBytes)
	}
	credentials = map[Mechanism]Credential{}
	for _, m := range Mechanisms {
		if credentials[m], err = m.derive(password, []byte(strings.ToLower(rand.Text())), minIterations); err != nil {
			return nil, err
		}
	}
	return credentials, nil
}

// Credential returns a user's credential. If there is none, it returns a likely one that no password fits.
func (s *Store) Credential(name string, m Mechanism) Credential {
	current := s.state.Load()
	salt := strings.ToLower(base32.StdEncoding.EncodeToString(m.sign([]byte(current.Secret), name))[:saltLength])
	unmatchable := make([]byte, m.Hash().Size())
	if credential, ok := current.Users[name].Credentials[m]; ok {
		return credential
	}
	return Credential{Salt: []byte(salt), Iterations: minIterations, StoredKey: unmatchable, ServerKey: unmatchable}
}

// CheckPassword waits for a host's turn, and returns nil, ErrLogin or ctx's error. It does the same work whether or not
// the user exists.
func (s *Store) CheckPassword(ctx context.Context, host, name, password string) error {
	outcome := ErrLogin
	gaveUp := s.hashing.take(ctx, host, func() {
		for _, m := range Mechanisms {
			stored := s.Credential(name, m)
			if given, err := m.derive(password, stored.Salt, stored.Iterations); err == nil && hmac.Equal(given.StoredKey, stored.StoredKey) {
				outcome = nil
			}
		}
	})
	return cmp.Or(gaveUp, outcome)
}
