package rest

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"

	"github.com/turnway/turnway/internal/base/fault"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

// A page is the part of a list that a request asks for.
type page struct {
	size int
	// after is the cursor that the page before gave to replyList, or "" at the start.
	after string
}

func pageOf(r *http.Request) (page, error) {
	query := r.URL.Query()
	p := page{size: defaultPageSize}
	text := query.Get("pageSize")
	if text != "" {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 {
			return p, fault.At("pageSize", "must be a whole number, 1 or more")
		}
		p.size = min(size, maxPageSize)
	}

	after, err := base64.RawURLEncoding.DecodeString(query.Get("pageToken"))
	if err != nil || len(after) > 0 && after[0] != cursorMark {
		return p, errPageToken()
	}
	if len(after) > 0 {
		p.after = string(after[1:])
	}
	return p, nil
}

// cursorMark starts every token, so that most text is seen not to be one.
const cursorMark = '>'

func errPageToken() error {
	return fault.At("pageToken", "is not the nextPageToken of this list; leave it out to start again")
}

// replyList writes one page. next is the cursor of the page after it, or "".
func replyList[T any](w http.ResponseWriter, items []T, next string) error {
	body := struct {
		Data          []T    `json:"data"`
		NextPageToken string `json:"nextPageToken,omitempty"`
	}{Data: items}
	if items == nil {
		body.Data = []T{}
	}
	if next != "" {
		body.NextPageToken = base64.RawURLEncoding.EncodeToString([]byte(string(cursorMark) + next))
	}
	return reply(w, http.StatusOK, body)
}

// replyPage writes the asked-for page of a whole list, in the order of its
// items' unique cursors. Changes between two pages repeat and skip nothing.
func replyPage[T, V any](w http.ResponseWriter, r *http.Request, all []T, cursor func(T) string, view func(T) V) error {
	p, err := pageOf(r)
	if err != nil {
		return err
	}

	all = slices.DeleteFunc(all, func(item T) bool { return cursor(item) <= p.after })
	slices.SortFunc(all, func(a, b T) int { return cmp.Compare(cursor(a), cursor(b)) })
	next := ""
	if len(all) > p.size {
		all = all[:p.size]
		next = cursor(all[p.size-1])
	}

	views := make([]V, len(all))
	for i, item := range all {
		views[i] = view(item)
	}
	return replyList(w, views, next)
}

func identity[T any](item T) T { return item }
