package group

import "testing"

func TestARestartGivesNoMemberATopicThatItCannotSee(t *testing.T) {
	r, everything := newRig(t), ".*"
	r.setTopic("t", 4)
	r.setTopic("hidden", 4)
	members := []*client{newClient("a"), newClient("b")}
	for _, m := range members {
		m.request.Pattern, m.request.Sight = &everything, Sight{Revision: 1, Sees: func(topic string) bool { return topic == "t" }}
	}
	r.settle(members, 2, 2)
	r = r.restart()
	r.clock.Advance(0)
	for _, m := range members {
		if r.expect(r.beat(m), nil); m.holds() != 2 {
			t.Errorf("member %s is given %v", m.request.MemberID, m.last.Assignment)
		}
	}
}
