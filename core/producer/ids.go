package producer

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"

	"weir/core/journal"
)

// IDs hands out producer ids, each once. It is a journal.SmallPart whose entries and snapshot are the next id, as a varint.
type IDs struct {
	sync.Mutex
	journal journal.Writer
	next    int64
}

// NewIDs returns an allocator that starts at 0.
func NewIDs(writer journal.Writer) *IDs { return &IDs{journal: writer} }

// Allocate returns a new id, which may be given to a producer once the commit is done.
func (ids *IDs) Allocate() (int64, journal.Commit) {
	ids.Lock()
	defer ids.Unlock()
	id := ids.next
	entry := kbin.AppendVarlong(nil, id+1)
	if err := ids.Apply(entry); err != nil {
		panic(err)
	}
	return id, ids.journal.Write(entry)
}

// Next returns the lowest id that has not been handed out.
func (ids *IDs) Next() int64 {
	ids.Lock()
	defer ids.Unlock()
	return ids.next
}

// Apply implements journal.SmallPart.
func (ids *IDs) Apply(entry []byte) error {
	r := kbin.Reader{Src: entry}
	ids.next = r.Varlong()
	return r.Complete()
}

// Snapshot implements journal.SmallPart.
func (ids *IDs) Snapshot() []byte { return kbin.AppendVarlong(nil, ids.next) }

// Restore implements journal.SmallPart.
func (ids *IDs) Restore(snapshot []byte) error { return ids.Apply(snapshot) }
