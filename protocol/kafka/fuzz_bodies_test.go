package kafka

import (
	"math"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/core/access"
	"weir/core/catalog"
)

func field(number protowire.Number, parts ...[]byte) []byte {
	var body []byte
	for _, part := range parts {
		body = append(body, part...)
	}
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), body)
}

// FuzzTelemetry wants no push to yield a figure that is negative or no number.
func FuzzTelemetry(f *testing.F) {
	double := protowire.AppendFixed64(protowire.AppendTag(nil, 4, protowire.Fixed64Type), math.Float64bits(0.25))
	label := field(1, field(1, field(1, []byte("group_id")), field(2, field(1, []byte("g")))))
	for _, name := range subscribedMetrics {
		f.Add(field(1, label, field(2, field(2, field(1, []byte(name)), field(5, field(1, double))))), true)
	}
	f.Fuzz(func(t *testing.T, metrics []byte, fromJava bool) {
		var pushed telemetry
		if !pushed.decode(metrics) {
			return
		}
		polls := pushed.polls(fromJava)
		for _, figure := range []*float64{polls.AverageSeconds, polls.LongestSeconds, polls.IdleRatio} {
			if figure != nil && !(*figure >= 0 && *figure <= math.MaxFloat64) {
				t.Fatalf("a figure is %v", *figure)
			}
		}
	})
}

// FuzzLogin wants no tokens to log in to a broker that has no users.
func FuzzLogin(f *testing.F) {
	f.Add("\x00alice\x00secret", "")
	f.Add("n,,n=alice,r=nonce", "c=biws,r=nonce,p=AAAA")
	f.Add("n,a=bob,n=al=2Cice,r=nonce,tokenauth=true", "c=,r=,p=")
	b := simulatedServer(f, catalog.DefaultLimits()).broker
	f.Fuzz(func(t *testing.T, first, second string) {
		c := &conn{broker: b, ctx: t.Context(), session: b.Connect("client"), login: new(login)}
		scram, err := c.scramSteps(access.ScramSHA256)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range []saslStep{c.plainStep, scram} {
			for _, token := range []string{first, second} {
				if _, user, ok := step(token); !ok {
					break
				} else if user != "" {
					t.Fatalf("%q logged in", user)
				}
			}
		}
	})
}
