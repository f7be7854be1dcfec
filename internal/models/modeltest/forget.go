package modeltest

// Forget drops the record of requests, which a long run would fill memory with.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
	s.embedded = nil
}
