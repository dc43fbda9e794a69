package tests

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/tests/harness"
)

func TestWireAnswersEveryAdvertisedVersion(t *testing.T) {
	w := dialWire(t, harness.Start(t))
	for _, api := range wireAsk[*kmsg.ApiVersionsResponse](w, &kmsg.ApiVersionsRequest{}).ApiKeys {
		w.eachVersion(kmsg.Key(api.ApiKey), func(version int16) {
			request := kmsg.RequestForKey(api.ApiKey)
			request.SetVersion(version)
			if produce, ok := request.(*kmsg.ProduceRequest); ok {
				produce.Acks = 1
			}
			wireAsk[kmsg.Response](w, request)
		})
	}
}

func TestWireAnswersATooNewAPIVersionsInVersionZero(t *testing.T) {
	w := dialWire(t, harness.Start(t))
	w.send(&kmsg.ApiVersionsRequest{Version: 99})
	var refusal kmsg.ApiVersionsResponse
	w.receive(&refusal)
	wireCode(t, refusal.ErrorCode, kerr.UnsupportedVersion)
	retry := &kmsg.ApiVersionsRequest{Version: refusal.ApiKeys[0].MaxVersion, ClientSoftwareName: "wire", ClientSoftwareVersion: "1"}
	wireCode(t, wireAsk[*kmsg.ApiVersionsResponse](w, retry).ErrorCode, nil)
}

func TestWireMalformedFrameClosesOnlyItsConnection(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 1)
	bystander := dialWire(t, broker)
	patched := func(request kmsg.Request, at int, value uint32) []byte {
		frame := wireFrame(request, 1)
		binary.BigEndian.PutUint32(frame[(at+len(frame))%len(frame):], value)
		return frame
	}
	whole := wireFrame(wireProduce("t", 0, wireBatch(wireNow(), nil)), 1)
	cutShort := append(binary.BigEndian.AppendUint32(nil, uint32(len(whole)-14)), whole[4:len(whole)-10]...)
	cases := []struct {
		frame []byte
		cause string
	}{
		{[]byte("GET / HTTP/1.1\r\n\r\n"), "does not speak plain Kafka"},
		{[]byte{0xff, 0xff, 0xff, 0xff}, "claims -1 bytes"},
		{[]byte{0, 0, 0, 0}, "claims 0 bytes"},
		{patched(&kmsg.ProduceRequest{Version: 3}, 0, 100<<20+1), "claims 104857601 bytes"},
		{patched(&kmsg.MetadataRequest{}, 0, 50<<20), "past the limit"},
		{patched(&kmsg.MetadataRequest{}, 4, 9999<<16), "API key 9999"},
		{wireFrame(&kmsg.FetchRequest{Version: 19}, 1), "Fetch v19 is not served"},
		{patched(&kmsg.MetadataRequest{Version: 2}, 12, 0x7fff0000), "Metadata v2 request is malformed"},
		{patched(&kmsg.MetadataRequest{Version: 1}, -4, 1<<30), "Metadata v1 request is malformed"},
		{patched(&kmsg.ProduceRequest{Version: 3}, -4, 1<<30), "Produce v3 request is malformed"},
		{patched(&kmsg.FetchRequest{Version: 4}, -4, 1<<30), "Fetch v4 request is malformed"},
		{cutShort, "Produce v9 request is malformed"},
	}
	for _, c := range cases {
		w := dialWire(t, broker)
		_, err := w.Write(c.frame)
		harness.Must(t, err)
		w.expectClosed()
		broker.AwaitLog(c.cause)
		wireEqual(t, "the end offset", bystander.listOffset(7, "t", -1).Offset, 0)
	}
	wireEqual(t, "the number of log lines", strings.Count(broker.Log(), "closed a connection"), len(cases))
}

func TestWireTakesARequestOneByteAtATime(t *testing.T) {
	broker := harness.Start(t)
	broker.CreateTopic("t", 1)
	w := dialWire(t, broker)
	for _, b := range wireFrame(wireProduce("t", 0, wireBatch(wireNow(), nil)), 1) {
		_, err := w.Write([]byte{b})
		harness.Must(t, err)
	}
	response := kmsg.ProduceResponse{Version: 9}
	w.receive(&response)
	wireCode(t, response.Topics[0].Partitions[0].ErrorCode, nil)
}
