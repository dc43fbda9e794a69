package kafka

import (
	"net"
	"testing"
	"time"
)

func tcpPair(t *testing.T) (client, served net.Conn) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if client, err = new(net.Dialer).DialContext(t.Context(), "tcp", listener.Addr().String()); err == nil {
		served, err = listener.Accept()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Close(), served.Close() })
	return client, served
}

func TestAnOfferToAFullSocketReturnsAtOnce(t *testing.T) {
	socket, _ := tcpPair(t)
	deadline := time.Now().Add(time.Minute)
	if err := socket.SetWriteDeadline(deadline); err != nil {
		t.Fatal(err)
	}
	taken, stream, bytes := 0, streamOf(socket).(offerer), make([]byte, 1<<20)
	for sent := 1; sent > 0; taken += sent {
		sent = stream.offer(bytes)
	}
	if waited := !time.Now().Before(deadline); taken == 0 || waited {
		t.Errorf("the socket took %d bytes; the offer waited for its deadline: %v", taken, waited)
	}
}
