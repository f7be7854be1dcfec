package remotetest

import (
	"fmt"
	"net/http"

	"github.com/turnway/turnway/internal/agent"
	"github.com/turnway/turnway/internal/base/jsonx"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
)

// A stream is the response to one request.
type stream struct {
	response http.ResponseWriter
	request  *http.Request
	protocol string
	run      int

	begun      bool
	over       bool
	ids        int
	textID     string
	interrupts []gt.Object
}

// forms holds one step's events in each protocol.
type forms struct{ agui, aiSDK, openAI []gt.Object }

func events(all ...gt.Object) []gt.Object { return all }

func choice(delta gt.Object) []gt.Object {
	return events(gt.Object{"choices": []gt.Object{{"index": 0, "delta": delta}}})
}

func (s *stream) newID() string {
	s.ids++
	return fmt.Sprintf("run%d-%d", s.run, s.ids)
}

func (s *stream) begin() {
	if s.begun {
		return
	}
	s.begun = true
	s.response.Header().Set("Content-Type", "text/event-stream")
	s.send(forms{
		agui:   events(gt.Object{"type": "RUN_STARTED"}),
		aiSDK:  events(gt.Object{"type": "start", "messageId": fmt.Sprintf("run%d-1", s.run)}),
		openAI: choice(gt.Object{"role": "assistant"}),
	})
}

func (s *stream) send(f forms) {
	s.begin()
	byProtocol := map[string][]gt.Object{agent.ProtocolAGUI: f.agui, agent.ProtocolAISDK: f.aiSDK, agent.ProtocolOpenAI: f.openAI}
	for _, event := range byProtocol[s.protocol] {
		s.write(string(jsonx.Must(event)))
	}
}

func (s *stream) write(data string) {
	_, _ = fmt.Fprintf(s.response, "data: %s\n\n", data)
	_ = http.NewResponseController(s.response).Flush()
}

func (s *stream) openText() (id string) {
	if s.textID == "" {
		s.textID = s.newID()
		s.send(forms{
			agui:  events(gt.Object{"type": "TEXT_MESSAGE_START", "messageId": s.textID, "role": "assistant"}),
			aiSDK: events(gt.Object{"type": "text-start", "id": s.textID}),
		})
	}
	return s.textID
}

func (s *stream) closeText() {
	if s.textID != "" {
		s.send(forms{
			agui:  events(gt.Object{"type": "TEXT_MESSAGE_END", "messageId": s.textID}),
			aiSDK: events(gt.Object{"type": "text-end", "id": s.textID}),
		})
		s.textID = ""
	}
}

func (s *stream) finish() {
	s.closeText()
	finished := gt.Object{"type": "RUN_FINISHED"}
	if len(s.interrupts) > 0 {
		finished["outcome"] = gt.Object{"type": "interrupt", "interrupts": s.interrupts}
	}
	s.send(forms{
		agui:   events(finished),
		aiSDK:  events(gt.Object{"type": "finish"}),
		openAI: events(gt.Object{"choices": []gt.Object{{"index": 0, "delta": gt.Object{}, "finish_reason": "stop"}}}),
	})
	if s.protocol != agent.ProtocolAGUI {
		s.write("[DONE]")
	}
}
