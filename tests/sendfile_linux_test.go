package tests

import (
	"bytes"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sys/unix"

	"weir/tests/harness"
	"weir/tests/harness/proc"
)

// sendfile does not copy: it lends the socket the file's own pages. So bytes
// that already wait in a loopback socket change when the file does, and bytes
// that came through a buffer do not. That needs no tracer and no privilege.

// sendfileProbeBytes is how much of a reply is watched. It fits any socket buffer.
const sendfileProbeBytes = 16 << 10

var sendfilePayload = bytes.Repeat([]byte("a"), 512<<10)

func TestFetchedBytesLeaveBySendfile(t *testing.T) {
	t.Parallel()
	broker := harness.Start(t)
	broker.CreateTopic("large", 1)
	producer := broker.Client(kgo.ProducerBatchCompression(kgo.NoCompression()))
	harness.Must(t, producer.ProduceSync(harness.Context(t), &kgo.Record{Topic: "large", Value: sendfilePayload}).FirstErr())

	conn, err := net.Dial("tcp", broker.Addr)
	harness.Must(t, err)
	defer conn.Close()
	fetch := kmsg.FetchRequest{Version: 4, ReplicaID: -1, MaxBytes: 1 << 20, Topics: []kmsg.FetchRequestTopic{
		{Topic: "large", Partitions: []kmsg.FetchRequestTopicPartition{{PartitionMaxBytes: 1 << 20}}},
	}}
	_, err = conn.Write(kmsg.NewRequestFormatter().AppendRequest(nil, &fetch, 1))
	harness.Must(t, err)

	if !socketSharesPagesWith(t, conn, broker.DataDir) {
		t.Error("the fetched bytes were copied on their way from the segment to the socket")
	}
}

func TestSendfileCheckTellsACopyFromSendfile(t *testing.T) {
	t.Parallel()
	for _, sendfile := range []bool{true, false} {
		dir := t.TempDir()
		harness.Must(t, os.WriteFile(filepath.Join(dir, "payload"), sendfilePayload, 0o600))
		file, err := os.Open(filepath.Join(dir, "payload"))
		harness.Must(t, err)
		defer file.Close()
		var source io.Reader = file
		if !sendfile {
			source = struct{ io.Reader }{file} // hides the file from io.Copy
		}
		sender, receiver := loopbackPair(t)
		_, err = io.CopyN(sender, source, sendfileProbeBytes)
		harness.Must(t, err)
		if got := socketSharesPagesWith(t, receiver, dir); got != sendfile {
			t.Errorf("the check says %v where the truth is %v", got, sendfile)
		}
	}
}

func loopbackPair(t *testing.T) (accepted, dialed net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer listener.Close()
	dialed, err = net.Dial("tcp", listener.Addr().String())
	harness.Must(t, err)
	t.Cleanup(func() { dialed.Close() })
	accepted, err = listener.Accept()
	harness.Must(t, err)
	t.Cleanup(func() { accepted.Close() })
	return accepted, dialed
}

// socketSharesPagesWith waits for the payload to start arriving, changes it in
// its file under dir, and reports whether what had arrived changed too.
func socketSharesPagesWith(t *testing.T, conn net.Conn, dir string) bool {
	t.Helper()
	harness.Must(t, conn.SetDeadline(time.Now().Add(proc.Patience)))
	raw, err := conn.(*net.TCPConn).SyscallConn()
	harness.Must(t, err)
	arrived := make([]byte, sendfileProbeBytes)
	harness.Must(t, raw.Read(func(fd uintptr) bool {
		n, _, _ := unix.Recvfrom(int(fd), arrived, unix.MSG_PEEK)
		return n == len(arrived)
	}))
	half := sendfileProbeBytes / 2 // the first half holds the reply's headers
	if !bytes.Equal(arrived[half:], sendfilePayload[:half]) {
		t.Fatalf("the reply does not carry the payload: %q", arrived[:200])
	}

	changed := bytes.ToUpper(sendfilePayload)
	overwritePayload(t, dir, changed)
	_, err = io.ReadFull(conn, arrived)
	harness.Must(t, err)
	return bytes.Equal(arrived[half:], changed[:half])
}

// overwritePayload writes in place, so that each file keeps its pages.
func overwritePayload(t *testing.T, dir string, replacement []byte) {
	t.Helper()
	found := false
	harness.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		position := bytes.Index(content, sendfilePayload)
		if err != nil || position < 0 {
			return err
		}
		found = true
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = file.WriteAt(replacement, int64(position))
		return err
	}))
	if !found {
		t.Fatalf("no file under %s holds the payload", dir)
	}
}
