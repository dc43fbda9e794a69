package sdk

import "testing"

func TestARefusalNeedsNoReason(t *testing.T) {
	setup := func(p *Params) Policy {
		if p.Int("ms", 1, "") < 0 {
			p.Refuse("")
		}
		return Flush{Decide: func(Unsynced) FlushPlan { return FlushPlan{} }}
	}
	if _, err := Configure(setup, Values{"ms": -1}); err == nil || err.Error() != "no reason given" {
		t.Errorf("got %v; want a refusal", err)
	}
}
