package rest

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/base/strictjson"
)

// reply writes a JSON body. It fails only before anything is written.
func reply(w http.ResponseWriter, status int, body any) error {
	data, err := jsonx.Marshal(body)
	if err != nil {
		return err
	}
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // a client that has left needs no answer
	return nil
}

func noContent(w http.ResponseWriter) error {
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// decode reads a JSON body into a struct, and refuses unknown keys. An empty
// body is an empty object.
func (a *API) decode(r *http.Request, into any) error {
	data, err := readJSON(r, a.RequestBytes)
	if err != nil {
		return err
	}
	return strictjson.Decode(data, into)
}

// readJSON returns the body's text, unchecked. A limit of 0 is none.
func readJSON(r *http.Request, limit int) ([]byte, error) {
	limitBody(r, limit)
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, unreadable(err)
	}
	// Windows tools start a UTF-8 file with a byte order mark.
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if len(bytes.TrimSpace(data)) == 0 {
		return []byte("{}"), nil
	}
	return data, nil
}

func limitBody(r *http.Request, limit int) {
	if limit > 0 {
		r.Body = http.MaxBytesReader(nil, r.Body, int64(limit))
	}
}

func unreadable(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fault.New(fault.TooLarge, "the body is larger than the limit of %d bytes", tooLarge.Limit)
	}
	return fault.New(fault.InvalidRequest, "the body cannot be read: %v", err)
}
