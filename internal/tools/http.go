package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"

	"golang.org/x/net/html/charset"

	"github.com/turnway/turnway/internal/base/jsonx"
)

const (
	maxRedirects = 5
	// maxBodyBytes leaves room for the indentation that output drops.
	maxBodyBytes      = 4 * maxOutputBytes
	maxErrorBodyBytes = 4 << 10
)

func (r *Runner) runHTTP(ctx context.Context, c *call) Result {
	request, err := c.request(c.id, c.args, c.values)
	if err != nil {
		return Failure(StatusError, "invalid arguments: %v", err)
	}
	hidden := secretsOf(c.Definition)
	req, err := http.NewRequestWithContext(markSent(ctx, &c.sent), request.Method, request.URL, bytes.NewReader(request.Body))
	if err != nil {
		return c.unanswered(ctx, hidden.explain(err))
	}
	for name, value := range request.Headers {
		req.Header.Set(name, value)
	}
	resp, err := r.client(c.Tool, originOf(req.URL), hidden).Do(req)
	if err != nil {
		return c.unanswered(ctx, hidden.explain(err))
	}
	defer resp.Body.Close()
	body, err := readBody(resp)
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return c.refused(resp.StatusCode, hidden.withPath(c.Definition).output(body))
	case err != nil && c.Write:
		return doneUnread(hidden.explain(err))
	case err != nil:
		return c.unanswered(ctx, hidden.explain(err))
	case len(bytes.TrimSpace(body)) == 0:
		return Result{Status: StatusOK, Output: fmt.Appendf(nil, `{"status":%d}`, resp.StatusCode)}
	}
	return Result{Status: StatusOK, Output: hidden.output(body)}
}

// client follows a read's redirects, leaving secrets and trust behind at the
// tool's own origin. It follows none for a write.
func (r *Runner) client(t Tool, origin string, hidden secrets) *http.Client {
	if t.Write {
		return &http.Client{
			Transport:     r.route(t.Trusted).once,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	left := false
	return &http.Client{
		Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
			return r.route(t.Trusted && !left).pooled.RoundTrip(req)
		}),
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("the server redirected more than %d times", maxRedirects)
			}
			req.Header.Del("Referer")
			left = left || originOf(req.URL) != origin
			if !left {
				return nil
			}
			for name := range t.Definition.Headers {
				if secretHeader(name) {
					req.Header.Del(name)
				}
			}
			if target := req.URL.String(); hidden.text(target) != target {
				return errors.New("the server redirected to another origin with a secret in the URL")
			}
			return nil
		},
	}
}

// readBody returns the whole body or none of it: a part could end inside a
// secret, which would then escape redaction.
func readBody(resp *http.Response) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBodyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxBodyBytes {
		return nil, errTooLarge
	}
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if encoding, _ := charset.Lookup(params["charset"]); encoding != nil {
		return encoding.NewDecoder().Bytes(body)
	}
	return body, nil
}

func (c *call) refused(code int, body json.RawMessage) Result {
	status := StatusError
	message := fmt.Sprintf("the server answered %d %s", code, http.StatusText(code))
	if c.Write && code < http.StatusBadRequest {
		message += ", and a write never follows a redirect"
	}
	if c.Write && inconclusive(code) {
		status = StatusUnknown
		message = message + unknownAdvice
	}
	if len(body) > maxErrorBodyBytes {
		body = jsonx.Must(clip(string(body), maxErrorBodyBytes))
	}
	return Result{Status: status, Output: jsonx.Must(map[string]any{"error": message, "status": code, "body": body})}
}

// explain words a transport's error without its URL, whose path may be a secret too.
func (s secrets) explain(err error) string {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the server closed the connection before it had answered"
	}
	return clip(s.text(err.Error()), maxErrorBodyBytes)
}
