package txn

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
)

// modelSpan is a transaction in a plain list, which the index must agree with.
type modelSpan struct {
	id, first, marker int64
	aborted           bool
}

func TestIndexAgreesWithAList(t *testing.T) {
	for seed := range uint64(20) {
		random, index := rand.New(rand.NewPCG(seed, 1)), new(Index)
		var model []*modelSpan
		open, visible := map[int64]*modelSpan{}, int64(0)
		for offset := range int64(2000) {
			id, commit := random.Int64N(5), random.IntN(2) == 0
			if s := open[id]; random.Int64N(2+4*id) == 0 {
				if index.End(id, offset, commit); s != nil {
					s.marker, s.aborted, open[id] = offset, !commit, nil
				}
			} else if index.Append(Producer{ID: id}, offset); s == nil {
				open[id] = &modelSpan{id: id, first: offset, marker: notEnded}
				model = append(model, open[id])
			}
			at := random.Int64N(offset + 1)
			switch visible = max(visible, at); random.IntN(40) {
			case 0:
				at /= 3 // so that several blocks are left
				index.Trim(at)
				forget(model, func(marker int64) bool { return marker < at })
			case 1, 2, 3:
				index.Forget(at)
				forget(model, func(marker int64) bool { return marker == at })
			case 4:
				snapshot := &kbin.Reader{Src: index.Snapshot(nil)}
				index, visible = new(Index), offset+1
				index.Restore(snapshot)
			}
			if got, want := answers(index, id, at, visible), modelAnswers(model, id, at, visible); got != want {
				t.Fatalf("seed %d, offset %d: got %s, want %s", seed, offset, got, want)
			}
		}
	}
}

func forget(model []*modelSpan, gone func(marker int64) bool) {
	for _, s := range model {
		s.aborted = s.aborted && !gone(s.marker)
	}
}

const fetchedOffsets = 7

func answers(index *Index, id, at, visible int64) string {
	var firsts []int64
	for _, s := range index.Aborted(nil, at, at+fetchedOffsets) {
		firsts = append(firsts, s.First)
	}
	slices.Sort(firsts)
	_, aborted := index.AbortOf(id, at)
	return fmt.Sprint(index.LastStable(visible), firsts, aborted)
}

func modelAnswers(model []*modelSpan, id, at, visible int64) string {
	var firsts []int64
	stable, aborted := visible, false
	for _, s := range model {
		if s.marker >= visible {
			stable = min(stable, s.first)
		}
		if s.aborted && s.marker >= at && s.first < at+fetchedOffsets {
			firsts, aborted = append(firsts, s.first), aborted || (s.id == id && s.first <= at)
		}
	}
	return fmt.Sprint(stable, firsts, aborted)
}
