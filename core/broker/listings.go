package broker

import (
	"sync"
	"time"
)

// A listing is remembered for at least listingLifetime, unless mostListings more come sooner.
const (
	listingLifetime = time.Minute
	mostListings    = 1 << 14
)

// listing is an offset that ListOffsets has given to a client.
type listing struct {
	principal, clientID string
	partition           int32
	offset              int64
}

// listings are a topic's recent ones. They show where consumers with no commit are about to start.
type listings struct {
	mu            sync.Mutex
	recent, older map[listing]bool
	aged          time.Time
}

func (ls *listings) note(l listing) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if len(ls.recent) == mostListings {
		ls.recent, ls.older = nil, ls.recent
	}
	if ls.recent == nil {
		ls.recent = map[listing]bool{}
	}
	ls.recent[l] = true
}

// use reports whether an offset was listed. Unless several clients may have listed it, it counts only once.
func (ls *listings) use(l listing, shared bool) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	listed := ls.recent[l] || ls.older[l]
	if !shared {
		delete(ls.recent, l)
		delete(ls.older, l)
	}
	return listed
}

func (ls *listings) age(now time.Time) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if now.Sub(ls.aged) >= listingLifetime {
		ls.recent, ls.older, ls.aged = nil, ls.recent, now
	}
}
