package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"weir/tests/harness/proc"
)

// tlsListener is a broker's second listener, with a certificate made for it.
type tlsListener struct {
	addr    string
	release func()
	files   string // the path of the certificate and of its key, without .pem or .key
	trust   *tls.Config
}

func newTLSListener(dir string) (l *tlsListener, err error) {
	const name = "broker"
	pair, err := proc.Certify(dir, name)
	if err != nil {
		return nil, err
	}
	l = &tlsListener{files: filepath.Join(dir, name), trust: &tls.Config{RootCAs: x509.NewCertPool()}}
	l.trust.RootCAs.AddCert(pair.Leaf)
	l.addr, l.release, err = proc.ClaimAddr()
	return l, err
}

// weirSections keep the plain listener first, so that --listen replaces its address.
func (l *tlsListener) weirSections() []string {
	return []string{
		"[listeners.plain]", `listen = "127.0.0.1:0"`,
		"[listeners.tls]", fmt.Sprintf("listen = %q", l.addr),
		fmt.Sprintf("tls-certificate = %q", l.files+".pem"), fmt.Sprintf("tls-key = %q", l.files+".key"),
	}
}

// kafkaProperties first join the key and the certificate in the one file that Kafka wants.
func (l *tlsListener) kafkaProperties() ([]string, error) {
	key, keyErr := os.ReadFile(l.files + ".key")
	certificate, certificateErr := os.ReadFile(l.files + ".pem")
	return []string{
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL",
		"ssl.keystore.type=PEM", "ssl.keystore.location=" + l.files + ".both",
		"ssl.cipher.suites=" + tls.CipherSuiteName(tls.TLS_AES_128_GCM_SHA256), // which Weir chooses
	}, errors.Join(keyErr, certificateErr, os.WriteFile(l.files+".both", append(key, certificate...), 0o600))
}

func (l *tlsListener) dial() (*connection, error) {
	socket, err := tls.Dial("tcp", l.addr, l.trust)
	if err != nil {
		return nil, err
	}
	return newConnection(socket), nil
}
