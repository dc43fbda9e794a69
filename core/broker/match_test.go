package broker

import "testing"

func TestASessionOfManyTopicsLetsGoOfDeletedOnes(t *testing.T) {
	const lasting, deleted = 100, 10_000
	s := &Session{}
	for i := range lasting + deleted {
		fetched := &topic{}
		s.fetchedFrom(fetched, &topicView{})
		fetched.gone.Store(i >= lasting)
	}
	if kept := len(s.fetched); kept < lasting || kept > 10*lasting {
		t.Fatalf("the session keeps %d topics, of which %d exist", kept, lasting)
	}
}
