package gateway_test

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/turnway/turnway/internal/models/modeltest"
	gt "github.com/turnway/turnway/internal/test/gatewaytest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestShutdownLetsATurnFinishAndThenClosesWatchers(t *testing.T) {
	n, mock := startLimited(t, gt.Object{})
	gate := modeltest.NewGate()
	mock.Script(modeltest.Text("One ").Wait(gate).Text("two."))
	watcher := n.Watch(t, ana, "support", "")
	running := n.Dial(t, "/interact", ana, message("a"))
	gate.AwaitReached(t)
	done := make(chan error)
	go func() { done <- n.Gateway.Shutdown(context.Background()) }()
	testenv.Eventually(t, "readiness to go off", func() bool {
		r, _ := gt.Fetch(http.MethodGet, n.URL+"/readyz", nil, "")
		return r.Status == http.StatusServiceUnavailable
	})
	if late := n.Interact(t, ana, message("b")); late.Code != 1012 {
		t.Errorf("a new turn closed with %d, want 1012", late.Code)
	}
	gate.Release()
	if x := running.Drain(); x.Code != 1000 || x.Reply() != "One two." {
		t.Errorf("the running turn closed with %d after %q", x.Code, x.Reply())
	}
	watcher.Until("agent_message")
	if x := watcher.Drain(); x.Code != 1012 {
		t.Errorf("the watcher closed with %d, want 1012", x.Code)
	}
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestATurnThatOutlastsTheGraceIsFinishedByTheNextStart(t *testing.T) {
	t.Parallel()
	s := setup(t, gt.Object{"shutdownGrace": "10ms"}, nil)
	s.Database = testenv.SQLitePath(t)
	s.Model.Script(modeltest.Text("One ").Hang())
	n := gt.Start(t, s)
	running := n.Dial(t, "/interact", ana, message("a", withMID("m")))
	running.Until("chunk")
	go running.Drain()
	if err := n.Gateway.Shutdown(context.Background()); err != nil {
		t.Fatal(err)
	}
	if x := gt.Start(t, s).Interact(t, ana, message("a", withMID("m"))); x.Reply() != modeltest.DefaultText {
		t.Errorf("got %v", x.Frames)
	}
}

// writeCertificate saves a new self-signed certificate for loopback, and returns a client that trusts only it.
func writeCertificate(t *testing.T, certFile, keyFile string) *http.Client {
	public, private, keyErr := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	cert, certErr := x509.CreateCertificate(nil, template, template, public, private)
	key, encodeErr := x509.MarshalPKCS8PrivateKey(private)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	roots := x509.NewCertPool()
	err := errors.Join(keyErr, certErr, encodeErr, os.WriteFile(certFile, certPEM, 0o600),
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	if err != nil || !roots.AppendCertsFromPEM(certPEM) {
		t.Fatal(err)
	}
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestTLSServesSocketsAndFollowsARenewal(t *testing.T) {
	t.Parallel()
	certFile := filepath.Join(t.TempDir(), "cert.pem")
	keyFile := filepath.Join(t.TempDir(), "key.pem")
	client := writeCertificate(t, certFile, keyFile)
	url := gt.Start(t, setup(t, gt.Object{"tls": gt.Object{"certFile": certFile, "keyFile": keyFile}}, nil)).Gateway.URL()
	pings := func() bool {
		options := &websocket.DialOptions{HTTPClient: client}
		conn, _, err := websocket.Dial(t.Context(), url+"/watch", options) //nolint:bodyclose // Dial owns the body
		if err != nil {
			return false
		}
		defer func() { _ = conn.CloseNow() }()
		_ = conn.Write(t.Context(), websocket.MessageText, []byte(`{"type":"ping"}`))
		_, frame, _ := conn.Read(t.Context())
		return gt.JSON(frame).Type() == "pong"
	}
	if !strings.HasPrefix(url, "https://") || !pings() {
		t.Fatalf("no socket at %s", url)
	}
	client = writeCertificate(t, certFile, keyFile)
	testenv.Eventually(t, "the renewed certificate", pings)
}
