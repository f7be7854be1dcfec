package rest

import (
	"bytes"
	"context"
	"errors"
	"mime/multipart"
	"testing"

	"github.com/turnway/turnway/internal/agent"
)

func TestAnEditorCanSendBackWhatTheyGot(t *testing.T) {
	s := newSite(t)
	s.call("vi", "GET /agents", "").expect(200, `"role":"viewer"`, "!Private words", "!refund", "!fixed")
	s.call("root", "GET /agents", "").expect(200, `"readOnly":true`, "!shop")
	s.call("olga", "GET /agents", "").expect(200, `{"data":[]}`)

	shown := s.call("ed", "GET /agents/shop", "").expect(200, `"role":"editor"`, "Private words", "!s3cret").Body.String()
	s.call("ed", "PATCH /agents/shop", shown).expect(200, shown)
	if a, err := s.api.Agents.Get(t.Context(), "shop"); err != nil || a.Tools[0].Headers["Authorization"] != "s3cret" {
		t.Errorf("stored %+v, %v", a, err)
	}
	const moved = `{"tools":[{"name":"refund","type":"action","url":"https://other.example/","headers":{"Authorization":"********"}}]}`
	s.call("ed", "PATCH /agents/shop", moved).expect(200, `"droppedSecrets":["tools[0].headers.Authorization"]`)
	s.call("ed", "PATCH /agents/shop", `{"public":true}`).expect(403, "public")
	s.call("ed", "PATCH /agents/shop", `{"owner":"ed"}`).expect(403, "owner")
}

func TestPagesSurviveAChangeBetweenThem(t *testing.T) {
	s := newSite(t)
	for _, id := range []string{"c", "a", "b"} {
		s.call("ana", "POST /agents", `{"id":"`+id+`"}`).expect(201)
	}
	token := s.call("ana", "GET /agents?pageSize=2", "").expect(200, `"id":"a"`, `"id":"b"`, `!"id":"c"`).field("nextPageToken")
	s.call("ana", "DELETE /agents/b", "").expect(204)
	s.call("ana", "GET /agents?pageSize=2&pageToken="+token, "").expect(200, `!"id":"a"`, `"id":"c"`, `"id":"shop"`, "!nextPageToken")
}

func TestDeletingAnAgentLeavesNothingForItsSuccessor(t *testing.T) {
	s := newSite(t)
	const credential = " /agents/shop/connectors/mail/credential"
	s.call("vi", "PUT"+credential, `{"token":"a-long-token"}`).expect(200)
	s.call("vi", "PUT"+credential, `{"token":"Bearer ********"}`).expect(400, `"path":"token"`)
	s.call("vi", "GET"+credential, "").expect(200, `{"stored":true}`)
	s.call("ana", "GET"+credential, "").expect(200, `{"stored":false}`)
	s.call("vi", "GET /agents/shop/connectors/refund/credential", "").expect(404)

	s.api.OnAgentDeleted = func(context.Context, *agent.Agent) error { return errors.New("disk on fire") }
	s.call("ana", "DELETE /agents/shop", "").expect(500, "!disk on fire")
	s.call("ana", "GET /agents/shop", "").expect(200)

	erased := ""
	s.api.OnAgentDeleted = func(_ context.Context, a *agent.Agent) error { erased = a.ID; return nil }
	s.call("ana", "DELETE /agents/shop", "").expect(204)
	if erased != "shop" {
		t.Errorf("erased %q", erased)
	}
	s.call("ana", "POST /agents", shopAgent).expect(201)
	s.call("vi", "GET"+credential, "").expect(200, `{"stored":false}`)
}

func TestAKeyWorksUntilItIsRevoked(t *testing.T) {
	s := newSite(t)
	made := s.call("root", "POST /keys", `{"user":"cy","scopes":["agents:run"]}`).expect(201)
	secret := made.field("key")
	id := made.field("id")
	s.send(secret, "GET /me", "", "").expect(200, `"user":"cy"`, `"admin":false`, `"scopes":["agents:run"]`, `"models":["default"]`)
	s.call("root", "GET /keys", "").expect(200, id, "!"+secret, "!0123456789abcdef", "!olga")
	s.call("olga", "DELETE /keys/"+id, "").expect(404)
	s.call("root", "DELETE /keys/"+id, "").expect(204)
	s.send(secret, "GET /me", "", "").expect(401)
}

func TestKnowledgeUploads(t *testing.T) {
	s := newSite(t)
	upload := func(content []byte, names ...string) answer {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		for _, name := range names {
			file, _ := form.CreateFormFile("file", name)
			_, _ = file.Write(content)
		}
		if err := errors.Join(form.WriteField("library", "faqs"), form.Close()); err != nil {
			t.Fatal(err)
		}
		return s.send(secretOf("ed"), "POST /agents/shop/knowledge", form.FormDataContentType(), body.String())
	}
	text := bytes.Repeat([]byte("Returns are free.\n\n"), 300) // more than RequestBytes
	id := upload(text, "returns.md").expect(201, `"library":"faqs"`, `"name":"returns.md"`).field("id")
	upload(text).expect(400, "file: is required")
	upload(text, "a.md", "b.md").expect(400, "one file")
	upload(text, "a.pdf").expect(400, "a.pdf")
	upload(make([]byte, MaxUploadBytes), "a.md").expect(413)
	s.call("ed", "POST /agents/shop/knowledge", "# Bare text").expect(400, "multipart")

	s.call("ed", "GET /agents/shop/knowledge", "").expect(200, id, "!a.md")
	s.call("ed", "DELETE /agents/shop/knowledge/"+id, "").expect(204)
	s.call("ed", "GET /agents/shop/knowledge", "").expect(200, `{"data":[]}`)
}
