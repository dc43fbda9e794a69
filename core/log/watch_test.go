package log

import (
	"math/rand/v2"
	"testing"
)

func TestAWakeReachesJustThoseWhoWatch(t *testing.T) {
	const crowd = 20
	l, random, places := new(Log), rand.New(rand.NewPCG(1, 2)), map[*Watcher]int32{}
	var all []*Watcher
	for range crowd {
		all = append(all, &Watcher{Wake: make(chan struct{}, 1)})
	}
	for range 100 {
		watching := map[*Watcher]bool{}
		for range 100 {
			watcher := all[random.IntN(crowd)]
			l.Unwatch(watcher, places[watcher]) // perhaps from before the last wake
			if watching[watcher] = random.IntN(2) == 0; watching[watcher] {
				places[watcher] = l.Watch(watcher, 0)
			}
		}
		if len(l.watchers.places) > crowd {
			t.Fatalf("%d watchers take %d places", crowd, len(l.watchers.places))
		}
		l.Wake()
		for i, watcher := range all {
			if woken := len(watcher.Wake) > 0; woken != watching[watcher] {
				t.Fatalf("watcher %d: woken is %v", i, woken)
			} else if woken {
				<-watcher.Wake
			}
		}
	}
}
