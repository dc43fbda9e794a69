package crash

import (
	"testing"
	"time"

	"weir/core/broker"
	"weir/core/catalog"
	"weir/core/clock"
	"weir/core/vfs"
)

// A connection that syncs for itself reads nothing meanwhile, which must not be for long, nor on a routed topic.
func TestOnlyAQuickAndFreeSyncCountsAsPrompt(t *testing.T) {
	duringSync := func() {}
	s := &shop{t: t}
	var err error
	s.server, err = open(laggingDisk{vfs.NewSim(1), func() { duringSync() }}, clock.NewSim(epoch), broker.Tuning{})
	s.must(err)
	s.create("durable", nil)
	s.create("os", catalog.Values{"flush.policy": "os"})
	_, err = s.LoadPlugin(t.Context(), s.session, plugin, []byte(patientModule))
	s.must(err)
	s.create("patient", catalog.Values{"flush.policy": plugin})
	s.create("routed", catalog.Values{"partitioner": "sticky"})
	begin := func(when, topic string, prompt bool) *request {
		t.Helper()
		r, _ := s.submit(topic, 0, oneRecord(anonymous, -1, 0, 8))
		if s.SyncsPromptly(s.session, &r.ProduceRequest) != prompt {
			t.Errorf("%s, prompt should be %t", when, prompt)
		}
		return r
	}
	begin("with no sync to wait for", "os", false).Wait()

	first := begin("when the policy puts the sync off", "patient", false)
	s.clock.Advance(time.Second)
	first.Wait()

	var second *request
	duringSync = func() { second = begin("during another sync", "durable", false) }
	begin("on a quick and idle disk", "durable", true).Wait()

	duringSync = func() { s.clock.Advance(time.Millisecond) }
	second.Wait()
	duringSync = func() {}
	begin("after a slow sync", "durable", false).Wait()
	begin("after a quick one", "durable", true).Wait()

	begin("on a routed topic", "routed", false).Wait()
	begin("once the session has written to a routed topic", "durable", false).Wait()
}
