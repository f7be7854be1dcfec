package modeltest

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// HashEmbedding is the default embedding: texts are as close as the words they share.
func HashEmbedding(text string) []float32 {
	vector := make([]float32, 256)
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		vector[crc32.ChecksumIEEE([]byte(word))%256]++
	}
	return vector
}

// Embed replaces HashEmbedding. embed may be called concurrently.
func (s *Server) Embed(embed func(text string) []float32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.embed = embed
}

// FailEmbeddings answers embeddings requests with this status; 0 ends the outage.
func (s *Server) FailEmbeddings(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.embedStatus = status
}

// Embedded lists the texts embedded so far.
func (s *Server) Embedded() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.embedded)
}

func (s *Server) serveEmbeddings(w http.ResponseWriter, body []byte) {
	var req struct {
		Model string
		Input []string
	}
	decodeErr := json.Unmarshal(body, &req)
	validInputs := len(req.Input) > 0 && len(req.Input) <= 2048 && !slices.Contains(req.Input, "")
	if decodeErr != nil || req.Model == "" || !validInputs {
		s.refuse(w, errors.New("embeddings need a model and 1 to 2048 inputs, none of them empty"))
		return
	}
	s.mu.Lock()
	embed := s.embed
	status := s.embedStatus
	if status == 0 {
		s.embedded = append(s.embedded, req.Input...)
	}
	s.mu.Unlock()
	if status != 0 {
		writeError(w, status, "embeddings are unavailable")
		return
	}
	var data []object
	for i, text := range slices.Backward(req.Input) { // the order is not promised
		data = append(data, object{"index": i, "embedding": embed(text)})
	}
	writeJSON(w, http.StatusOK, object{"data": data})
}
