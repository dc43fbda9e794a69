package sdk_test

import (
	"fmt"
	"hash/fnv"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/sdk"
)

func TestHashesMatchOtherImplementations(t *testing.T) {
	java := kgo.StickyKeyPartitioner(nil).ForTopic("t")
	key := []byte{}
	for i := range 300 {
		reference := fnv.New64a()
		reference.Write(key)
		if got := sdk.NewKey(key, sdk.NoHome, 1, 1).Hash(); got != reference.Sum64() {
			t.Fatalf("Hash(%x) = %x, not %x", key, got, reference.Sum64())
		}
		if got, want := sdk.JavaPartition(key, 1000003), java.Partition(&kgo.Record{Key: key}, 1000003); got != want {
			t.Fatalf("JavaPartition(%x) = %d, not %d", key, got, want)
		}
		key = append(key, byte(i*37))
	}
}

func TestGoldenAnswers(t *testing.T) {
	got := fmt.Sprint(sdk.Hash([]byte("a")), int32(sdk.Murmur2([]byte("foobar"))),
		sdk.Jump(1, 1), sdk.Jump(42, 57), sdk.Jump(0xdead10cc, 666), sdk.Jump(256, 1024))
	if want := "12638187200555641996 -790332482 0 43 361 520"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
