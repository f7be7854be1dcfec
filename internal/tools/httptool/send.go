package httptool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"golang.org/x/net/html/charset"

	"github.com/turnway/turnway/gateway/tool"
	"github.com/turnway/turnway/internal/base/egress"
	"github.com/turnway/turnway/internal/base/jsonx"
	"github.com/turnway/turnway/internal/tools"
	"github.com/turnway/turnway/internal/tools/remote"
)

const (
	maxRedirects = 5
	// maxBodyBytes leaves room for the indentation that the output drops.
	maxBodyBytes = 4 * tools.MaxOutputBytes
)

func (b *backend) send(ctx context.Context, t tools.Tool, call tool.Call) (json.RawMessage, error) {
	request, err := newRequest(t, call.ID, call.Arguments)
	if err != nil {
		return nil, &tool.Failure{Message: "invalid arguments: " + err.Error()}
	}
	secrets := remote.SecretsOf(t.Definition)
	attempt := &remote.Attempt{Tool: t}
	req, err := http.NewRequestWithContext(attempt.Watch(ctx), request.Method, request.URL, bytes.NewReader(request.Body))
	if err != nil {
		return nil, attempt.Unanswered(ctx, secrets.Explain(err))
	}
	for name, value := range request.Headers {
		req.Header.Set(name, value)
	}

	client := b.writeClient(t)
	if !t.Write {
		client = b.readClient(t, egress.OriginOf(req.URL), secrets)
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, attempt.Unanswered(ctx, secrets.Explain(err))
	}
	defer resp.Body.Close()

	body, err := readBody(resp)
	switch {
	case resp.StatusCode >= http.StatusMultipleChoices:
		return nil, refusal(t, resp.StatusCode, secrets.WithPath(t.Definition).Output(body))
	case err != nil && t.Write:
		return tools.DoneWithoutAnswer(secrets.Explain(err)), nil
	case err != nil:
		return nil, attempt.Unanswered(ctx, secrets.Explain(err))
	case len(bytes.TrimSpace(body)) == 0:
		return fmt.Appendf(nil, `{"status":%d}`, resp.StatusCode), nil
	}
	return secrets.Output(body), nil
}

// writeClient follows no redirect.
func (b *backend) writeClient(t tools.Tool) *http.Client {
	return &http.Client{
		Transport:     b.transports.For(t.Trusted).Once,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// readClient follows redirects, but takes neither secrets nor trust beyond the tool's own origin.
func (b *backend) readClient(t tools.Tool, origin string, secrets remote.Secrets) *http.Client {
	leftOrigin := false
	return &http.Client{
		Transport: remote.RoundTripper(func(req *http.Request) (*http.Response, error) {
			return b.transports.For(t.Trusted && !leftOrigin).Pooled.RoundTrip(req)
		}),
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects {
				return fmt.Errorf("the server redirected more than %d times", maxRedirects)
			}
			req.Header.Del("Referer")
			leftOrigin = leftOrigin || egress.OriginOf(req.URL) != origin
			if !leftOrigin {
				return nil
			}

			for name := range t.Definition.Headers {
				if remote.IsSecretHeader(name) {
					req.Header.Del(name)
				}
			}
			target := req.URL.String()
			if secrets.Redact(target) != target {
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
		return nil, tools.ErrTooLarge
	}
	_, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if encoding, _ := charset.Lookup(params["charset"]); encoding != nil {
		return encoding.NewDecoder().Bytes(body)
	}
	return body, nil
}

// refusal returns the error of a response that is not a success.
func refusal(t tools.Tool, status int, body json.RawMessage) error {
	message := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	if t.Write && status < http.StatusBadRequest {
		message += ", and a write never follows a redirect"
	}
	unknown := t.Write && remote.Inconclusive(status)
	if unknown {
		message += tools.UnknownAdvice
	}
	if len(body) > remote.MaxErrorBytes {
		body = jsonx.Must(tools.Clip(string(body), remote.MaxErrorBytes))
	}
	return &tool.Failure{
		Message: message,
		Output:  map[string]any{"error": message, "status": status, "body": body},
		Unknown: unknown,
	}
}
