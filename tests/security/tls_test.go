package security

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/core/access"
	"weir/tests/harness"
	"weir/tests/harness/proc"
)

func certify(t *testing.T, dir, name string) tls.Certificate {
	t.Helper()
	pair, err := proc.Certify(dir, name)
	harness.Must(t, err)
	return pair
}

func trusting(server tls.Certificate, own ...tls.Certificate) *tls.Config {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(server.Leaf)
	if len(own) > 0 { // whether or not the server names its authority
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own[0], nil }
	}
	return config
}

func TestTLS(t *testing.T) {
	dir := t.TempDir()
	server, alice, stranger := certify(t, dir, "server"), certify(t, dir, "alice"), certify(t, t.TempDir(), "alice")
	files := fmt.Sprintf("tls-certificate = '%[1]s/server.pem'\ntls-key = '%[1]s/server.key'\n", dir)
	r := start(t, saslListener+files+"[listeners.mutual]\nlisten = '127.0.0.1:0'\nauthentication = 'mtls'\ntls-client-ca = '"+dir+"/alice.pem'\n"+files)
	r.root.TLS = trusting(server)
	r.createTopics("t")
	r.add(allow("CN=alice,O=Tests", access.ReadTopic, "t"))

	sent := &kgo.Record{Topic: "t", Value: bytes.Repeat([]byte("large enough to be sent from its file "), 10_000)}
	producer := r.client("root", kgo.DialTLSConfig(trusting(server)), kgo.ProducerBatchCompression(kgo.NoCompression()))
	harness.Must(t, producer.ProduceSync(r.ctx(), sent).FirstErr())
	mutual := harness.At(t, r.secured[1])
	fetched := mutual.Client(kgo.DialTLSConfig(trusting(server, alice)), kgo.ConsumeTopics("t")).PollFetches(r.ctx())
	if harness.Must(t, fetched.Err()); !bytes.Equal(fetched.Records()[0].Value, sent.Value) {
		t.Error("the record has changed")
	}
	for who, config := range map[string]*tls.Config{"no certificate": trusting(server), "another authority's certificate": trusting(server, stranger)} {
		if mutual.Client(kgo.DialTLSConfig(config), kgo.RequestRetries(0)).Ping(r.ctx()) == nil {
			t.Errorf("a client with %s is let in", who)
		}
	}

	list, trust := "topic list --admin "+r.Admin, []string{"WEIR_TLS_CA=" + dir + "/server.pem"}
	r.says(nil, list, "--tls-ca")
	r.says(nil, list+" --tls-ca "+dir+"/alice.pem", "is not trusted")
	r.says(trust, list, "needs a login")
	r.says(trust, list+" --json --tls-certificate "+dir+"/alice.pem --tls-key "+dir+"/alice.key", `"t"`)

	harness.Must(t, os.WriteFile(dir+"/server.pem", []byte("half written"), 0o600))
	harness.Must(t, r.root.Ready(r.ctx()))
	r.root.TLS = trusting(certify(t, dir, "server"))
	harness.Must(t, r.root.Ready(r.ctx()))
	harness.Must(t, r.client("root", kgo.DialTLSConfig(r.root.TLS)).Ping(r.ctx()))
	harness.Must(t, producer.ProduceSync(r.ctx(), &kgo.Record{Topic: "t"}).FirstErr())
}

func TestAListenerThatIsLessSafeThanItLooksIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	certify(t, dir, "s")
	const withTLS = "--tls-certificate s.pem --tls-key s.key "
	harness.Must(t, os.WriteFile(filepath.Join(dir, "two.toml"), []byte(saslListener+"[listeners.open]\nlisten = '0.0.0.0:0'\n"), 0o600))
	for flags, want := range map[string]string{
		"--config two.toml":                     "--allow-anonymous",
		withTLS + "--listen 0.0.0.0:0":          "--allow-anonymous",
		withTLS + "--tls-client-ca s.pem":       "no effect unless",
		withTLS + "--authentication mtls":       "tls-client-ca",
		"--authentication yes":                  "none, sasl or mtls",
		"--tls-key s.key":                       "needs both",
		"--tls-certificate s.pem --tls-key s.x": "s.x",
	} {
		if output, err := harness.Run(t, dir, strings.Fields("serve --listen 127.0.0.1:0 --admin 127.0.0.1:0 "+flags)...); err == nil || !strings.Contains(output, want) {
			t.Errorf("with %s, want a refusal that says %q: %s", flags, want, output)
		}
	}
}
