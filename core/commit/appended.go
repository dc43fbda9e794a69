package commit

// Appended returns what has been submitted on a stream since the broker started.
func (p *Pipeline) Appended(s *Stream) (bytes, records int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return s.submitted.bytes, s.submitted.records
}
