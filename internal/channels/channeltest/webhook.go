package channeltest

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/turnway/turnway/internal/test/testenv"
)

// A Response is a gateway's answer to a webhook.
type Response struct {
	Status int
	Body   string
}

// Post sends a webhook. A failure to connect fails the test, and gives status 0.
func Post(t testing.TB, url string, header http.Header, body string) Response {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Errorf("webhook: %v", err)
		return Response{}
	}
	request.Header = header
	request.Close = true

	client := &http.Client{Timeout: testenv.Timeout}
	response, err := client.Do(request)
	if err != nil {
		t.Errorf("webhook: %v", err)
		return Response{}
	}
	defer response.Body.Close()

	content, _ := io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Body: string(content)}
}
