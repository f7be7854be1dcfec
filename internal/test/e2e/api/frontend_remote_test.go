package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// addRemote makes the agent "remote", which answers each run with the AI SDK chunks that it is sent, until an empty one.
func (s *site) addRemote() chan<- string {
	chunks := make(chan string, 20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for chunk := range chunks {
			if chunk == "" {
				break
			}
			fmt.Fprintf(w, "data: %s\n\n", chunk)
			w.(http.Flusher).Flush()
		}
		fmt.Fprint(w, "data: {\"type\":\"finish\"}\n\ndata: [DONE]\n\n")
	}))
	s.t.Cleanup(server.Close)
	s.t.Cleanup(func() { close(chunks) })
	s.call(201, ana, "POST /agents", object{"id": "remote", "uiEngine": true, "remote": object{"protocol": "ai-sdk", "url": server.URL}})
	return chunks
}

func TestAFrontEndIsGivenARemoteAgentsReplacedMessage(t *testing.T) {
	eachFrontEnd(t, func(t *testing.T, f frontEnd) {
		s := newSite(t)
		chunks := s.addRemote()
		const card = `{"type":"data-ui","id":"c","data":{"type":"cardV2","payload":{"title":"%s"}}}`
		chunks <- fmt.Sprintf(card, "Searching")
		chunks <- `{"type":"text-start","id":"t"}`
		chunks <- `{"type":"text-delta","id":"t","delta":"First words"}`
		stream := s.post(f, ana, "remote", f.message(chat, "m", "Hi"))
		stream.Until(firstWords)

		chunks <- fmt.Sprintf(card, "Found")
		stream.Until("Found")
		chunks <- `{"type":"text-delta","id":"t","delta":" and the rest."}`
		chunks <- ""
		wantEnd(t, stream, f.lastEvent)
		want(t, "text", stream.Deltas(), wholeReply)
		stored := gt.OfType(s.log("remote", chat), "agent_message")
		want(t, "stored", gt.TextOf(stored[0].Get("data.turn")), wholeReply)
	})
}

func TestOneOfARemoteAgentsApprovalsIsAnsweredWithoutWaitingForTheOther(t *testing.T) {
	s := newSite(t)
	chunks := s.addRemote()
	for _, id := range []string{"a", "b"} {
		chunks <- fmt.Sprintf(`{"type":"tool-input-available","toolCallId":%q,"toolName":"pay","input":{}}`, id)
		chunks <- fmt.Sprintf(`{"type":"tool-approval-request","toolCallId":%q,"approvalId":%q}`, id, id)
	}
	chunks <- ""
	asked := s.post(aiSDK, ana, "remote", aiSDK.message(chat, "m", "Hi"))
	callID := asked.Until("tool-approval-request").Text("approvalId")

	decided := s.post(aiSDK, ana, "remote", approving(chat, true, callID))
	wantEnd(t, decided, "finish")
	wantIn(t, joined(decided.Events), "start-step", `"state":"awaiting_review"`)
}
