package quota

import (
	"errors"
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/core/journal"
)

type noJournal struct{}

func (noJournal) Write([]byte) journal.Commit { return noJournal{} }
func (noJournal) Wait() error                 { return nil }

func set(t *testing.T, s *Store, entity Entity, rate int) {
	t.Helper()
	if err := s.Alter(entity, []Change{{Key: Keys[Produce], Value: float64(rate), Remove: rate == 0}}, false); err != nil {
		t.Fatal(err)
	}
}

var (
	user, id, each, all = Side{Named, "u"}, Side{Named, "c"}, Side{Scope: Default}, Side{Scope: Absent}
	client, start       = Client{"u", "c"}, time.Unix(1000, 0)
)

func TestPrecedenceIsKafkas(t *testing.T) {
	ranked := []Entity{{user, id}, {user, each}, {user, all}, {each, id}, {each, each}, {each, all}, {all, id}, {all, each}}
	s := NewStore(noJournal{})
	for rank, entity := range ranked {
		set(t, s, entity, rank+1)
	}
	for rank, entity := range ranked {
		if got := s.Rate(client, Produce); got != float64(rank+1) || s.Rate(client, Fetch) != 0 {
			t.Fatalf("quota %v applies, want %d", got, rank+1)
		}
		set(t, s, entity, 0)
	}
	if s.InUse() {
		t.Error("a quota is left")
	}
}

func TestWhoSharesAQuota(t *testing.T) {
	for _, c := range []struct {
		entity Entity
		other  Client
		shared bool
	}{
		{Entity{each, all}, Client{"u", "d"}, true}, {Entity{each, all}, Client{"v", "c"}, false},
		{Entity{all, each}, Client{"v", "c"}, true}, {Entity{user, each}, Client{"u", "d"}, false},
	} {
		s := NewStore(noJournal{})
		set(t, s, c.entity, 100)
		s.Charge(client, Produce, 100, start)
		if pause := s.Charge(c.other, Produce, 100, start); (pause == time.Second) != c.shared {
			t.Errorf("%+v: the pause is %v", c, pause)
		}
	}
}

func TestAClientThatPausesAsToldGetsItsRate(t *testing.T) {
	s, now := NewStore(noJournal{}), start
	set(t, s, Entity{all, each}, 1000)
	for i := range 10_000 {
		now = now.Add(s.Charge(client, Produce, 100, now))
		s.Charge(Client{ID: strconv.Itoa(i)}, Produce, 1, now)
	}
	if took := now.Sub(start); took != 1000*time.Second-Burst || len(s.paidUntil) > 2000 {
		t.Errorf("a megabyte took %v, and %d accounts are kept", took, len(s.paidUntil))
	}
}

func TestBadRatesChangeNothing(t *testing.T) {
	s := NewStore(noJournal{})
	for _, value := range []float64{0, -1, 1.5, math.NaN(), math.Inf(1)} {
		err := s.Alter(Entity{user, all}, []Change{{Key: Keys[Fetch], Value: 1}, {Key: Keys[Produce], Value: value}}, false)
		if !errors.Is(err, kerr.InvalidRequest) || s.InUse() {
			t.Errorf("%v gives %v", value, err)
		}
	}
}
