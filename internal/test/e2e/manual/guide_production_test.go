//go:build unix

package manual

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/turnway/turnway/internal/models/modeltest"
	"github.com/turnway/turnway/internal/test/testenv"
)

func followProduction(t *testing.T, reader *guideReader) {
	requirePrograms(t, "curl", "openssl")
	pgDump := testenv.Program(t, "pg_dump", "/usr/lib/postgresql/*/bin")
	nginxFolder := t.TempDir()
	certificate := makeCertificate(t, filepath.Join(nginxFolder, "tls"))
	publicAddress := "127.0.0.1:" + freePort(t)
	postgres := testenv.StartPostgres(t, "fsync=on") // turnway doctor requires it

	local := strings.NewReplacer(
		"postgres://turnway:password@127.0.0.1/turnway", postgres.NewDatabase(t),
		"redis://127.0.0.1:6379", testenv.StartRedis(t).URL(),
		"chat.example.com", publicAddress,
		"listen 443", "listen "+publicAddress,
		"8081", freePort(t),
		"8082", freePort(t),
		"/etc/nginx", nginxFolder,
		"/var/log/nginx", nginxFolder,
	)
	reader.model.Handle(answerInProduction)
	reader.begin(local, "SSL_CERT_FILE="+certificate, "CURL_CA_BUNDLE="+certificate)
	reader.terminal.install("pg_dump", pgDump)
	reader.terminal.install("nginx", startIdleNginx(t, nginxFolder))

	shipped, err := os.ReadFile(filepath.Join(projectRoot, "deploy/nginx/turnway.conf"))
	if err != nil {
		t.Fatal(err)
	}
	reader.terminal.save("deploy/nginx/turnway.conf", local.Replace(string(shipped)))

	reader.followToEnd()

	backup, err := os.ReadFile(filepath.Join(reader.terminal.folder, "turnway.dump"))
	if err != nil || !strings.Contains(string(backup), "CREATE TABLE") {
		t.Errorf("the backup holds no tables: %v", err)
	}
}

// answerInProduction passes the doctor's check, and knows the user's name only from the history.
func answerInProduction(request modeltest.Request) modeltest.Reply {
	question := request.LastMessage().Text
	switch {
	case strings.Contains(question, "get_code_word"):
		return modeltest.Call("get_code_word", `{"day":"Monday"}`)
	case !request.Contains("My name is Ada."):
		return modeltest.Text("OK")
	case strings.Contains(question, "What is my name?"):
		return modeltest.Text("Your name is Ada.")
	default:
		return modeltest.Text("Hello, Ada!")
	}
}

// makeCertificate writes a self-signed certificate for 127.0.0.1 and its key, and returns the certificate's path.
func makeCertificate(t *testing.T, folder string) string {
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	openssl := exec.Command(testenv.Program(t, "openssl"), "req", "-x509", "-nodes",
		"-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
		"-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1",
		"-keyout", "privkey.pem", "-out", "fullchain.pem",
	)
	openssl.Dir = folder
	if output, err := openssl.CombinedOutput(); err != nil {
		t.Fatalf("openssl: %v\n%s", err, output)
	}
	return filepath.Join(folder, "fullchain.pem")
}

const idleNginxConfig = `
pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
	include conf.d/*.conf;
}
`

// startIdleNginx runs an nginx that serves nothing yet, and reads folder in place of /etc/nginx.
// It returns a script that acts as the nginx command for that server.
func startIdleNginx(t *testing.T, folder string) string {
	saveFile(t, filepath.Join(folder, "nginx.conf"), idleNginxConfig)
	if err := os.Mkdir(filepath.Join(folder, "conf.d"), 0o700); err != nil {
		t.Fatal(err)
	}

	nginx := testenv.Program(t, "nginx", "/usr/sbin")
	script := filepath.Join(folder, "nginx")
	saveFile(t, script, fmt.Sprintf("#!/bin/sh\nexec %q -p %q -c nginx.conf -e stderr \"$@\"\n", nginx, folder))
	if err := os.Chmod(script, 0o700); err != nil {
		t.Fatal(err)
	}

	server := exec.Command(nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;")
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM) // SIGKILL would leave its workers running
		_ = server.Wait()
	})
	testenv.Eventually(t, "nginx to start", func() bool {
		pid, _ := os.ReadFile(filepath.Join(folder, "nginx.pid")) // it is missing until then
		return len(pid) > 0
	})
	return script
}
