package broker

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestASurveyPausesProducersOnlyForAShortRound(t *testing.T) {
	for name, c := range map[string]struct {
		took    func(round int) time.Duration
		rounds  int
		refused bool
	}{
		"it catches up":   {took: func(round int) time.Duration { return 10 * time.Second >> (4 * round) }, rounds: 4},
		"it keeps pace":   {took: func(int) time.Duration { return 2 * quickRound }, rounds: mostRounds},
		"it falls behind": {took: func(round int) time.Duration { return 2 * slowRound << round }, rounds: 1 + mostSetbacks, refused: true},
	} {
		survey := &change{draft: &draft{}}
		var caughtUp bool
		var err error
		for !caughtUp && err == nil {
			caughtUp, err = survey.noteRound(c.took(survey.rounds))
		}
		if survey.rounds != c.rounds || errors.Is(err, kerr.PolicyViolation) != c.refused {
			t.Errorf("when %s, it ends after %d rounds with %v", name, survey.rounds, err)
		}
	}
}
