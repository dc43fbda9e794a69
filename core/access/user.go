package access

import (
	"crypto/rand"
	"crypto/x509/pkix"
	"encoding/asn1"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/fault"
)

// User is a name that logs in with a password. No ACL binds an administrator.
type User struct {
	Admin       bool                     `json:"admin,omitempty"`
	Credentials map[Mechanism]Credential `json:"credentials"`

	// addedAt is the store's revision at which the name last became a user.
	addedAt int64
}

// UserInfo is what may be told of a user.
type UserInfo struct {
	Name       string            `json:"name"`
	Admin      bool              `json:"admin"`
	Iterations map[Mechanism]int `json:"iterations"`
}

// CheckUserName refuses the names that ACLs reserve, and those that HTTP's login cannot carry.
func CheckUserName(name string) error {
	if !isText(name) || name == Wildcard || UserPrefix+name == Anonymous || strings.ContainsFunc(name, func(r rune) bool { return r == ':' || unicode.IsControl(r) }) {
		return fault.New(kerr.UnacceptableCredential,
			"%.80q cannot name a user: a name has 1 to %d bytes, no colon or control character, and is not * or ANONYMOUS", name, maxTextBytes)
	}
	return nil
}

// Users returns every user, sorted by name.
func (s *Store) Users() []UserInfo {
	users, infos := s.state.Load().Users, []UserInfo{}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		info := UserInfo{Name: name, Admin: users[name].Admin, Iterations: map[Mechanism]int{}}
		for mechanism, credential := range users[name].Credentials {
			info.Iterations[mechanism] = credential.Iterations
		}
		infos = append(infos, info)
	}
	return infos
}

// EditUser durably changes a user, unless edit fails. A user exists for as long as it has credentials.
func (s *Store) EditUser(name string, edit func(*User) error) error {
	if err := CheckUserName(name); err != nil {
		return err
	}
	return s.change(func(current *state) (e entry, err error) {
		user := User{Admin: current.Users[name].Admin, Credentials: map[Mechanism]Credential{}}
		maps.Copy(user.Credentials, current.Users[name].Credentials)
		if current.Secret == "" {
			e.Secret = rand.Text()
		}
		err = edit(&user)
		e.Users = map[string]User{name: user}
		return e, err
	})
}

// SubjectName returns the name of a certificate's holder as Kafka spells it: the whole subject, in RFC 2253's form.
func SubjectName(rawSubject []byte) string {
	var subject pkix.RDNSequence
	_, _ = asn1.Unmarshal(rawSubject, &subject) // failing, it leaves no name, which no ACL can have
	return subject.String()
}
