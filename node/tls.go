package node

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"weir/config"
)

// certificates serves what a listener's TLS files hold, and reads them again when they change.
type certificates struct {
	files      config.TLS
	clientAuth tls.ClientAuthType
	logger     *slog.Logger

	mutex   sync.Mutex
	stamp   string
	current *tls.Config
}

// newTLS returns nil for a listener that has no certificate. clientAuth applies if the files name an authority.
func newTLS(files config.TLS, clientAuth tls.ClientAuthType, logger *slog.Logger) (*tls.Config, error) {
	if files.Certificate == "" {
		return nil, nil
	}
	c := &certificates{files: files, clientAuth: clientAuth, logger: logger}
	c.stamp = c.stampFiles()
	return &tls.Config{GetConfigForClient: c.forClient}, c.load()
}

// forClient keeps the last good files in use while a renewal is half written.
func (c *certificates) forClient(*tls.ClientHelloInfo) (*tls.Config, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if stamp := c.stampFiles(); stamp != c.stamp {
		c.stamp = stamp
		if err := c.load(); err != nil {
			c.logger.Error("the TLS files have changed, but the earlier ones stay in use", "error", err)
		} else {
			c.logger.Info("reloaded the TLS files", "certificate", c.files.Certificate)
		}
	}
	return c.current, nil
}

func (c *certificates) stampFiles() (stamp string) {
	for _, path := range []string{c.files.Certificate, c.files.Key, c.files.ClientCA} {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprintln(info.ModTime().UnixNano(), info.Size(), info.Mode())
		}
	}
	return stamp
}

func (c *certificates) load() error {
	pair, err := tls.LoadX509KeyPair(c.files.Certificate, c.files.Key)
	if err != nil {
		return fmt.Errorf("loading the certificate %s with the key %s: %w", c.files.Certificate, c.files.Key, err)
	}
	// Without tickets, no session outlives the authority that let its client in.
	next := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12, SessionTicketsDisabled: true}
	if c.files.ClientCA != "" {
		next.ClientAuth = c.clientAuth
		if next.ClientCAs, err = ReadAuthorities(c.files.ClientCA); err != nil {
			return err
		}
	}
	c.current = next
	return nil
}

// ReadAuthorities reads a PEM file of certificates to trust.
func ReadAuthorities(path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the certificate authorities: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return pool, nil
}
