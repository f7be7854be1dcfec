package upload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/access"
	"github.com/turnway/turnway/internal/access/limit"
	"github.com/turnway/turnway/internal/api"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/stream"
)

// Path is where files are sent, and what their URLs' paths start with.
const Path = "/uploads"

// convoHeader names the session. A visitor's id is a secret, so it stays out of URLs.
const convoHeader = "Turnway-Convo-Id"

// partialReadsPerFile is how many requests for a file's headers, or for small ranges, count as one download.
const partialReadsPerFile = 20

var wellFormedID = regexp.MustCompile(`^[a-z2-7]{26,64}$`)

// Handler serves Path and every path under it.
func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	routes := map[string]func(http.ResponseWriter, *http.Request) error{
		"OPTIONS " + Path:              s.preflight,
		"POST " + Path:                 s.receive,
		"GET " + Path + "/{id}/{name}": s.send,
	}
	for pattern, handle := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Content-Type-Options", "nosniff")
			if err := handle(w, r); err != nil {
				s.OnRefusal(err)
				e := fault.From(err)
				if e.Code == fault.Internal || e.Code == fault.Unavailable {
					s.Logger.Error("request failed", "route", pattern, "error", err)
				}
				e.Write(w)
			}
		})
	}
	return mux
}

// allowOrigin lets a page read the reply if the agent takes visitors from it.
func (s *Service) allowOrigin(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Vary", "Origin")
	origin := r.Header.Get("Origin")
	visitor, err := s.Guard.Identify(r.Context(), access.Credentials{Origin: origin})
	if err != nil {
		return err
	}
	_, err = s.Guard.Agent(r.Context(), visitor, r.URL.Query().Get("agentId"), access.Viewer)
	if err == nil && origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	return err
}

func (s *Service) preflight(w http.ResponseWriter, r *http.Request) error {
	if err := s.allowOrigin(w, r); err != nil {
		return err
	}
	w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, "+convoHeader)
	w.Header().Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Service) receive(w http.ResponseWriter, r *http.Request) error {
	_ = s.allowOrigin(w, r) // a user with a key needs no allowed origin
	head, sender, err := s.authorize(r)
	if err != nil {
		return err
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, MaxFileBytes))
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	if tooLarge {
		return fault.New(fault.TooLarge, "the file is larger than the limit of %d MB", MaxFileBytes>>20)
	}
	if err != nil {
		return fault.New(fault.InvalidRequest, "the file cannot be read: %v", err)
	}
	f, err := identify(r.URL.Query().Get("name"), content)
	if err != nil {
		return err
	}
	if err := s.Meters.ChargeUpload(sender, chargedSize(len(content))); err != nil {
		return err
	}
	id, err := s.put(r.Context(), head, f, s.perChat)
	if err != nil {
		return err
	}

	escapedName := strings.ReplaceAll(url.QueryEscape(f.name), "+", "%20")
	reply(w, http.StatusCreated, receipt{
		URL:         s.BaseURL + Path + "/" + id + "/" + escapedName,
		Name:        f.name,
		ContentType: f.contentType,
		Size:        len(content),
	})
	return nil
}

// A receipt describes a stored file to its sender.
type receipt struct {
	URL         string `json:"url"`
	Name        string `json:"name"`
	ContentType string `json:"contentType"`
	Size        int    `json:"size"`
}

// authorize returns the session and who is sending, if they may add messages to it.
func (s *Service) authorize(r *http.Request) (head stream.Head, sender limit.Sender, err error) {
	ctx := r.Context()
	agentID := r.URL.Query().Get("agentId")
	convoID, err := url.PathUnescape(r.Header.Get(convoHeader))
	if err != nil || convoID == "" || agentID == "" {
		return head, sender, fault.New(fault.InvalidRequest,
			"give agentId in the query, and the session's id, percent-encoded, in the header %s", convoHeader)
	}

	authorization := r.Header.Get("Authorization")
	token, ok := access.Bearer(authorization)
	if !ok && authorization != "" {
		return head, sender, fault.New(fault.Unauthorized, "send a key or a visitor's token as Authorization: Bearer TOKEN")
	}

	caller, err := s.Guard.Identify(ctx, access.Credentials{Token: token, Origin: r.Header.Get("Origin"), Address: api.ClientAddress(r)})
	if err != nil {
		return head, sender, err
	}

	a, err := s.Guard.Agent(ctx, caller, agentID, access.Viewer)
	if err != nil {
		return head, sender, err
	}

	key, err := caller.SessionKey(a, convoID)
	if err != nil {
		return head, sender, err
	}

	loaded, err := s.Sessions.Load(ctx, key)
	if err != nil {
		return head, sender, err
	}

	rights, err := caller.RightsIn(a, loaded)
	if err != nil {
		return head, sender, err
	}
	return loaded.Head, caller.Sender(key), rights.MayWrite()
}

func (s *Service) send(w http.ResponseWriter, r *http.Request) error {
	var err error
	refusal := s.Downloads.Read(limit.Sender{Address: api.ClientAddress(r)}, func() int {
		var f file
		f, err = s.find(r.Context(), r.PathValue("id"))
		if err != nil {
			return 0
		}
		// Even for a part of a file, the whole is read from the database.
		return max(serve(w, r, f), len(f.content)/partialReadsPerFile)
	})
	return cmp.Or(refusal, err)
}

func (s *Service) find(ctx context.Context, id string) (f file, err error) {
	found := false
	if wellFormedID.MatchString(id) {
		f, found, err = s.get(ctx, id)
	}
	if err == nil && !found {
		err = fault.New(fault.NotFound, "there is no such file; it may have expired, or been erased with its session")
	}
	return f, err
}

// serve answers with the file, or the range of it that was asked for. It returns the size of the body.
func serve(w http.ResponseWriter, r *http.Request, f file) (bytesSent int) {
	disposition := "attachment"
	if strings.HasPrefix(f.contentType, "image/") {
		disposition = "inline"
	}

	header := w.Header()
	header.Set("Content-Type", f.contentType)
	header.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": f.name}))
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	header.Set("Cache-Control", "no-store") // so that an erased file is gone
	header.Set("X-Robots-Tag", "noindex")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(f.content))
	if r.Method == http.MethodHead {
		return 0
	}
	bytesSent, _ = strconv.Atoi(header.Get("Content-Length")) // 0 if there is no body
	return bytesSent
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(jsonx.Must(body)) // a client that has left needs no answer
}
