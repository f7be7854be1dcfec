package rest

import (
	"cmp"
	"errors"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/strictjson"
	"github.com/turnway/turnway/internal/knowledge"
)

// MaxUploadBytes bounds the body of a knowledge upload: the largest document,
// and room for its encoding.
const MaxUploadBytes = knowledge.MaxDocumentBytes + 2<<20

func (a *API) knowledgeRoutes() {
	a.route("GET /agents/{agentRid}/knowledge", a.listDocuments)
	a.route("POST /agents/{agentRid}/knowledge", a.uploadDocument)
	a.route("DELETE /agents/{agentRid}/knowledge/{documentId}", a.deleteDocument)
}

func (a *API) listDocuments(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	found, err := a.agentOf(r, caller, access.Editor)
	if err != nil {
		return err
	}
	all, err := a.Knowledge.List(r.Context(), found.ID)
	if err != nil {
		return err
	}
	return replyPage(w, r, all, func(d knowledge.Document) string { return d.Name + "\x00" + d.ID }, identity)
}

func (a *API) uploadDocument(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	found, err := a.agentOf(r, caller, access.Editor)
	if err != nil {
		return err
	}
	file, err := readUpload(r)
	if err != nil {
		return err
	}
	document, err := a.Knowledge.Put(r.Context(), found.ID, file.Library, file.Name, []byte(file.Content))
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, document)
}

func (a *API) deleteDocument(w http.ResponseWriter, r *http.Request, caller *access.Caller) error {
	found, err := a.agentOf(r, caller, access.Editor)
	if err != nil {
		return err
	}
	if err := a.Knowledge.Delete(r.Context(), found.ID, r.PathValue("documentId")); err != nil {
		return err
	}
	return noContent(w)
}

type upload struct {
	Name    string `json:"name"`
	Library string `json:"library"`
	Content string `json:"content"`
}

func readUpload(r *http.Request) (upload, error) {
	limitBody(r, MaxUploadBytes)
	form, err := r.MultipartReader()
	if err == nil {
		return readForm(form)
	}

	var file upload
	data, err := readJSON(r, 0)
	if err != nil {
		return file, err
	}

	err = strictjson.Decode(data, &file)
	if err != nil && strictjson.Path(err) == "" {
		err = fault.New(fault.InvalidRequest,
			"%v; send {name, library, content}, or a multipart form with the fields file and library", err)
	}
	return file, err
}

func readForm(form *multipart.Reader) (upload, error) {
	var fileName string
	fields := map[string]string{}
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			break
		}
		var value []byte
		if err == nil {
			value, err = io.ReadAll(part)
		}
		if err != nil {
			return upload{}, unreadable(err)
		}
		field := part.FormName()
		if _, repeated := fields[field]; repeated {
			return upload{}, fault.At(field, "is sent twice; upload one file in each request")
		}
		fields[field] = string(value)
		switch field {
		case "file":
			fileName = part.FileName()
		case "name", "library":
		default:
			return upload{}, fault.New(fault.InvalidRequest,
				"the form has a field %.80q; its fields are file, library and name", field)
		}
	}

	if _, ok := fields["file"]; !ok {
		return upload{}, fault.At("file", "is required")
	}
	return upload{Name: cmp.Or(fields["name"], fileName), Library: fields["library"], Content: fields["file"]}, nil
}
