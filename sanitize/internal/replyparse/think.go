package replyparse

type match int

const (
	absent match = iota
	partial
	complete
)

// matchTag compares b with the tags that models put around their reasoning.
func matchTag(b []byte) (m match, closing bool) {
	for _, tag := range [...]string{"<think>", "</think>", "<thinking>", "</thinking>"} {
		if len(b) <= len(tag) && tag[:len(b)] == string(b) {
			if len(b) == len(tag) {
				return complete, tag[1] == '/'
			}
			m = partial
		}
	}
	return m, false
}

// Plain reads an output that is not JSON. It hides leading reasoning, and an
// output that is only white space. The zero value is ready to use.
type Plain struct {
	space    []byte
	tag      []byte
	thinking bool
	thought  bool
	started  bool
}

// Write returns the text that s adds.
func (p *Plain) Write(s string) string {
	if p.started {
		return s
	}
	for i := range len(s) {
		c := s[i]
		if len(p.tag) == 0 && isSpace(c) {
			if !p.thought {
				p.space = append(p.space, c)
			}
			continue
		}
		p.tag = append(p.tag, c)
		m, closing := matchTag(p.tag)
		switch {
		case m == complete:
			p.thinking = !closing
			p.thought = true
			p.space = nil
			p.tag = p.tag[:0]
		case m == absent && p.thinking:
			p.tag = p.tag[:0]
			if c == '<' {
				p.tag = append(p.tag, c)
			}
		case m == absent:
			p.started = true
			return string(p.space) + string(p.tag) + s[i+1:]
		}
	}
	return ""
}

// Close returns the text that was still held back.
func (p *Plain) Close() string {
	if p.started || p.thinking || len(p.tag) != 1 {
		return ""
	}
	return string(p.space) + string(p.tag)
}
