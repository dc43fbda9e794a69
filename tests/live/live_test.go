package live

import (
	"sync"
	"testing"

	"weir/tests/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// sharedRate leaves room for the race detector, and for many cases at once on two cores.
const sharedRate = 1000

// TestKeyOrder runs all of a client's cases at once, whatever -parallel says, since they mostly wait.
func TestKeyOrder(t *testing.T) {
	for _, client := range []Client{FranzGo, Sarama} {
		var cases sync.WaitGroup
		for _, c := range Short {
			cases.Go(func() {
				t.Run(client.Name+"/"+c.Name, func(t *testing.T) { c.Check(t, client, sharedRate) })
			})
		}
		cases.Wait()
	}
}
