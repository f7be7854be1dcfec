package api

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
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

func TestAFrontEndWaitsForWhatARemoteAgentMayReplace(t *testing.T) {
	eachFrontEnd(t, func(t *testing.T, f frontEnd) {
		s := newSite(t)
		chunks := s.addRemote()
		chunks <- `{"type":"text-delta","id":"a","delta":"First words."}`
		chunks <- `{"type":"text-end","id":"a"}`
		chunks <- `{"type":"data-ui","id":"c","data":{"type":"cardV2","payload":{"title":"Searching"}}}`
		chunks <- `{"type":"text-delta","id":"b","delta":"Last."}`
		stream := s.post(f, ana, "remote", f.message(chat, "m", "Hi"))
		stream.Until(firstWords)

		chunks <- `{"type":"data-ui","id":"c","data":{"type":"text","payload":{"message":"None found."}}}`
		chunks <- ""
		wantEnd(t, stream, f.lastEvent)
		want(t, "text", stream.Deltas(), "First words.None found.Last.")
		wantIn(t, joined(stream.Events), "!Searching")
		stored := gt.OfType(s.log("remote", chat), "agent_message")
		want(t, "the stored text", strings.ReplaceAll(gt.TextOf(stored[0].Get("data.turn")), "\n", ""), stream.Deltas())
	})
}

func TestAFailedRunIsNotLeftToAClientsOwnRetries(t *testing.T) {
	s := newSite(t)
	chunks := s.addRemote()
	for status, header := range map[int]http.Header{424: bearer(ana), 502: withHeaders(ana, "X-Stainless-Retry-Count", "0")} {
		chunks <- `{"type":"error","errorText":"it broke"}`
		chunks <- ""
		want(t, "status", s.node.Stream(t, completions, header, gt.Completion("remote", fmt.Sprint("Pay ", status))).Status, status)
	}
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
