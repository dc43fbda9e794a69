package cli

import (
	"crypto/tls"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/node"
	"weir/protocol/admin"
)

// PasswordVariable holds the password of --user, unless a file does. No flag takes one, since others can see flags.
const PasswordVariable = "WEIR_PASSWORD"

// Login is how a command proves who it is, and checks the broker. Naming any TLS file turns TLS on.
type Login struct {
	User, PasswordFile   string
	TLS                  bool
	CA, Certificate, Key string
}

// AdminClient returns a client for the HTTP listener at an address.
func (l Login) AdminClient(address string) (admin.Client, error) {
	l.TLS = l.TLS || strings.HasPrefix(address, "https://")
	password, secure, err := l.load()
	return admin.Client{Addr: address, User: l.User, Password: password, TLS: secure}, err
}

// KafkaOptions returns what a Kafka client needs to log in.
func (l Login) KafkaOptions() (options []kgo.Opt, err error) {
	password, secure, err := l.load()
	if secure != nil {
		options = append(options, kgo.DialTLSConfig(secure))
	}
	if l.User != "" {
		options = append(options, kgo.SASL(scram.Auth{User: l.User, Pass: password}.AsSha512Mechanism()))
	}
	return options, err
}

func (l Login) load() (password string, secure *tls.Config, err error) {
	password = os.Getenv(PasswordVariable)
	if l.PasswordFile != "" {
		if password, err = readPasswordFile(l.PasswordFile); err != nil {
			return "", nil, err
		}
	}
	switch {
	case l.User != "" && password == "":
		return "", nil, Fail(ExitUsage, "--user needs a password: set %s, or give --password-file", PasswordVariable)
	case (l.Certificate == "") != (l.Key == ""):
		return "", nil, Fail(ExitUsage, "--tls-certificate and --tls-key go together")
	case l.TLS || l.CA != "" || l.Certificate != "":
		secure, err = l.loadTLS()
	}
	return password, secure, err
}

func (l Login) loadTLS() (secure *tls.Config, err error) {
	secure = &tls.Config{MinVersion: tls.VersionTLS12}
	if l.CA != "" {
		if secure.RootCAs, err = node.ReadAuthorities(l.CA); err != nil {
			return nil, err
		}
	}
	if l.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(l.Certificate, l.Key)
		if err != nil {
			return nil, fmt.Errorf("loading --tls-certificate and --tls-key: %w", err)
		}
		secure.Certificates = []tls.Certificate{pair}
	}
	return secure, nil
}

func readPasswordFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("reading the password: %w", err)
	}
	defer file.Close()
	return readPassword(file)
}

// readPassword takes the first line, as any editor saves it.
func readPassword(r io.Reader) (string, error) {
	const enoughBytes = 4 << 10
	text, err := io.ReadAll(io.LimitReader(r, enoughBytes))
	line, _, _ := strings.Cut(strings.TrimPrefix(string(text), "\uFEFF"), "\n")
	return strings.TrimSuffix(line, "\r"), err
}
