package security

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/xdg-go/scram"

	"weir/core/access"
	"weir/tests/harness"
	"weir/tests/harness/proc"
)

// saramaSCRAM is the half of SCRAM that sarama leaves to its user.
type saramaSCRAM struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

func (s *saramaSCRAM) Begin(user, password, actAs string) error {
	client, err := s.hash.NewClient(user, password, actAs)
	if err == nil {
		s.ClientConversation = client.NewConversation()
	}
	return err
}

func sendWithSarama(address string, config *sarama.Config, topic string) error {
	producer, err := sarama.NewSyncProducer([]string{address}, config)
	if err != nil {
		return err
	}
	_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: topic})
	return errors.Join(err, producer.Close())
}

func TestSaramaLogsInByEveryMechanism(t *testing.T) {
	r := start(t, saslListener)
	r.createTopics("t", secret)
	r.addUser("alice", allow("alice", access.WriteTopic, "t"))
	for mechanism, hash := range map[sarama.SASLMechanism]scram.HashGeneratorFcn{"PLAIN": nil, "SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512} {
		config := sarama.NewConfig()
		config.Producer.Return.Successes, config.Metadata.Retry.Max = true, 0
		config.Net.DialTimeout, config.Net.ReadTimeout, config.Net.WriteTimeout = proc.Patience, proc.Patience, proc.Patience
		login := &config.Net.SASL
		login.Enable, login.Mechanism, login.User, login.Password = true, mechanism, "alice", password
		login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &saramaSCRAM{hash: hash} }
		harness.Must(t, sendWithSarama(r.secured[0], config, "t"))
		if err := sendWithSarama(r.secured[0], config, secret); !errors.Is(err, sarama.ErrTopicAuthorizationFailed) {
			t.Errorf("with %s, another's topic gives %v", mechanism, err)
		}
		login.Password = "wrong"
		if err := sendWithSarama(r.secured[0], config, "t"); !errors.Is(err, sarama.ErrSASLAuthenticationFailed) {
			t.Errorf("with %s, a wrong password gives %v", mechanism, err)
		}
	}
}

func TestCommandsMoveRecordsOverTLSAndSASL(t *testing.T) {
	dir := t.TempDir()
	server := certify(t, dir, "server")
	certify(t, dir, "other")
	r := start(t, saslListener+fmt.Sprintf("tls-certificate = '%[1]s/server.pem'\ntls-key = '%[1]s/server.key'\n", dir))
	r.root.TLS = trusting(server)
	r.createTopics("t", secret)
	r.addUser("alice", allow("alice", access.WriteTopic, "t"), allow("alice", access.ReadTopic, "t"))
	as := func(user string) []string {
		return []string{"WEIR_USER=" + user, "WEIR_PASSWORD=" + password, "WEIR_TLS_CA=" + dir + "/server.pem"}
	}
	at := " --broker " + r.secured[0]
	r.says(as("alice"), "produce t"+at, "Stored 1 record") // its input is the password
	r.says(as("alice"), "consume t -e"+at, password)
	r.says(as("alice"), "consume "+secret+" -e"+at, "TOPIC_AUTHORIZATION_FAILED")
	r.says(as("alice"), "produce "+secret+at, "TOPIC_AUTHORIZATION_FAILED")
	r.says(as("alice"), "consume t -e --tls-ca "+dir+"/other.pem"+at, "is not trusted")
	r.says(as("root"), "bench --rate 1 --duration 100ms --drain 2m"+at, "Consumed")
}

func TestABackupHasTheUsersAndTheirRights(t *testing.T) {
	r := start(t, saslListener)
	r.createTopics("t", secret)
	r.addUser("alice", allow("alice", access.WriteTopic, "*"), deny("alice", access.WriteTopic, secret))
	before, err := r.root.ACLs(r.ctx())
	harness.Must(t, err)
	archive := filepath.Join(t.TempDir(), "weir.tar")
	r.says([]string{"WEIR_USER=root", "WEIR_PASSWORD=" + password}, "backup "+archive+" --admin "+r.Admin, "Saved")
	r.addUser("late", allow("late", access.WriteTopic, "t"))
	r.Stop()
	harness.Must(t, os.RemoveAll(r.DataDir))
	r.says(nil, "restore "+archive+" --data-dir "+r.DataDir, "Restored")
	r.Restart()
	r.awaitStart(3)

	if after, err := r.root.ACLs(r.ctx()); err != nil || !reflect.DeepEqual(after, before) {
		t.Errorf("the ACLs %v became %v, %v", before, after, err)
	}
	alice := r.client("alice")
	harness.Must(t, alice.ProduceSync(r.ctx(), &kgo.Record{Topic: "t"}).FirstErr())
	if err := alice.ProduceSync(r.ctx(), &kgo.Record{Topic: secret}).FirstErr(); !access.IsDenial(err) {
		t.Errorf("the denied topic gives %v", err)
	}
	if _, err := r.http("late").Topics(r.ctx()); !errors.Is(err, errLoginFailed) {
		t.Errorf("a user from after the backup gets %v", err)
	}
}
