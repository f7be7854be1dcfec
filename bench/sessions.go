package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"github.com/turnway/turnway/bench/internal/client"
	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/peer"
)

// setUpConcurrency is how many sessions or sockets are opened at a time.
const setUpConcurrency = 64

const sessionsPath = "/ai/v2/aipAgents/" + client.Agent + "/sessions"

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: setUpConcurrency}}

func (t *trial) call(method, target string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(t.ctx, method, "http://"+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + peer.Key}, "Content-Type": {"application/json"}}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %.300s", method, target, response.Status, answer)
	}
	return answer, err
}

func (t *trial) post(path, format string, args ...any) error {
	_, err := t.call(http.MethodPost, t.nodes[0].address+path, fmt.Appendf(nil, format, args...))
	return err
}

// openSessions returns n new sessions. The peers' exist by being named.
func (t *trial) openSessions(n int) ([]string, error) {
	sessions := make([]string, n)
	return sessions, t.each(n, setUpConcurrency, func(i int) error {
		sessions[i] = newSession()
		if !t.isTurnway() {
			return nil
		}
		return t.post(sessionsPath, `{"sessionId":%q}`, sessions[i])
	})
}

func (t *trial) watch(session string) (*client.Watcher, error) {
	if programOf(t.server) == centrifuge {
		return client.WatchCentrifuge(t.ctx, t.edge().address, session)
	}
	return client.Watch(t.ctx, t.edge().address, session)
}

// watchAll subscribes n watchers, watcher i to session i modulo their number, and leaves each to follow.
func (t *trial) watchAll(sessions []string, n int, follow func(i int, w *client.Watcher) error) error {
	return t.each(n, setUpConcurrency, func(i int) error {
		w, err := t.watch(sessions[i%len(sessions)])
		if err == nil {
			t.background(func() error { return follow(i, w) })
		}
		return err
	})
}

// startReply has the first node stream script into session.
func (t *trial) startReply(session string, script *mock.Script) error {
	prompt := t.model.Add(script)
	if t.isTurnway() {
		return t.post(sessionsPath+"/"+session+"/events", `{"type":"user_message","data":{"text":%q}}`, prompt)
	}
	return t.post("/relay/"+session, "%s", prompt)
}

// takeOver lets a person write in one of Turnway's sessions.
func (t *trial) takeOver(session string) error {
	return t.post(sessionsPath+"/"+session+"/takeover", "{}")
}

const eventText = "Your order has left the warehouse, and should reach you tomorrow."

// say stores one event in a session that has been taken over.
func (t *trial) say(session string, mark int) error {
	return t.post(sessionsPath+"/"+session+"/reply", `{"text":"%s %s"}`, mock.Mark(mark), eventText)
}
