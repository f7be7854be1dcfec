package session

// AnsweredTurns returns a function that gives a reply's turn as the history shows it: with
// the forms and inputs that were answered in the window marked so.
func AnsweredTurns(window []Entry) func(*AgentMessage) []byte {
	submissions := latestSubmissions(window)
	return func(m *AgentMessage) []byte { return m.withSubmissions(submissions) }
}
