package group

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func (r *rig) Snapshot() []byte { return r.Freeze()() }

func TestASnapshotIsOfTheMomentItWasFrozen(t *testing.T) {
	steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		return step{
			rapid.IntRange(0, 6).Draw(t, "kind"), rapid.IntRange(0, 1).Draw(t, "topic"),
			rapid.IntRange(0, 3).Draw(t, "member"), rapid.IntRange(0, 5).Draw(t, "choice"),
		}
	}), 40, 100)
	rapid.Check(t, func(t *rapid.T) {
		live := &crowd{history: history{rig: newRig(t)}}
		play := live.play
		if rapid.Bool().Draw(t, "classic") {
			play = live.history.play
		}
		for range 3 {
			want, finish := live.Snapshot(), live.Freeze()
			for _, s := range steps.Draw(t, "steps") {
				play(s)
			}
			if got := finish(); !bytes.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}
