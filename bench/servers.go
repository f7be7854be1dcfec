package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/turnway/turnway/bench/internal/client"
	"github.com/turnway/turnway/bench/internal/mock"
	"github.com/turnway/turnway/bench/internal/peer"
	"github.com/turnway/turnway/bench/internal/proc"
)

// turnwayConfig leaves every limit and interval at its default.
const turnwayConfig = `listen: %s
metricsListen: %s
database: %q
redis: %q
secretKey: bench-secret-0123456789abcdef0123456789abcdef
models:
  default: {provider: openai, baseUrl: "http://%s/v1", apiKey: bench-model-key, model: mock}
keys:
  - {user: bench, key: %s, account: default, scopes: ["agents:run", "conversations:write"]}
agents:
  - {id: %s, name: Bench, owner: bench, model: default, uiEngine: true, instructions: You help the customers of a shop.}
`

// A node is one process of the server being measured.
type node struct {
	*proc.Process
	address string
	// metrics is where Turnway serves its profiles.
	metrics string
}

func (t *trial) isTurnway() bool { return programOf(t.server) == turnway }

// startSingle starts one node that serves /interact. The floor is given Turnway's frames for reply.
func (t *trial) startSingle(reply *mock.Reply) error {
	switch t.server {
	case nodeToken, nodePaced:
		interval := map[string]string{nodeToken: "0", nodePaced: "50"}[t.server]
		return t.startPeer("node", "node/dist/gateway.js", "--key", peer.Key, "--interval", interval)
	case floor:
		tape, err := t.turnTape(reply)
		if err != nil {
			return err
		}
		path := filepath.Join(t.dir, "tape.json")
		text, _ := json.Marshal(tape) // bytes and numbers
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return err
		}
		return t.startPeer(filepath.Join(t.harness.dir, floor), "--tape", path)
	case turnwayPostgres:
		url, err := t.createDatabase()
		if err != nil {
			return err
		}
		return t.startTurnway(url, "")
	}
	return t.startTurnway(filepath.Join(t.dir, "turnway.db"), "")
}

// startCluster starts a Redis and two nodes. Turnway's share a PostgreSQL database.
func (t *trial) startCluster() (err error) {
	var redis, database string
	t.redis, redis, err = proc.StartRedis(t.ctx, t.dir)
	if err != nil {
		return err
	}
	t.cleanups = append(t.cleanups, t.redis.Stop)
	if t.isTurnway() {
		database, err = t.createDatabase()
	}
	program := filepath.Join(t.harness.dir, programOf(t.server))
	for err == nil && len(t.nodes) < 2 {
		switch t.server {
		case centrifuge, floor:
			err = t.startPeer(program, "--redis", redis)
		case centrifugeDelayed:
			err = t.startPeer(program, "--redis", redis, "--write-delay", "20ms")
		default:
			err = t.startTurnway(database, "redis://"+redis)
		}
	}
	return err
}

func (t *trial) createDatabase() (url string, err error) {
	if t.postgres == nil {
		t.postgres, err = proc.StartPostgres(t.ctx)
		if err != nil {
			return "", err
		}
	}
	t.database = t.postgres.Process
	t.cleanups = append(t.cleanups, func() {
		if err := t.postgres.Drop(); err != nil {
			log.Print(err)
		}
	})
	return t.postgres.Create()
}

func (t *trial) startTurnway(database, redis string) error {
	free, err := proc.FreeAddresses(2)
	if err != nil {
		return err
	}
	path := filepath.Join(t.dir, fmt.Sprintf("node%d.yaml", len(t.nodes)))
	config := fmt.Appendf(nil, turnwayConfig, free[0], free[1], database, redis, t.model.Addr(), peer.Key, client.Agent)
	if err := os.WriteFile(path, config, 0o600); err != nil {
		return err
	}
	cmd := exec.Command(t.binary, "serve", "--config", path)
	// These would override the file, and could point the load at a real database.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TURNWAY_") })
	return t.startNode(cmd, &node{address: free[0], metrics: free[1]})
}

func (t *trial) startPeer(program string, args ...string) error {
	free, err := proc.FreeAddresses(1)
	if err != nil {
		return err
	}
	args = append(args, "--listen", free[0], "--model", t.model.Addr().String())
	return t.startNode(exec.Command(program, args...), &node{address: free[0]})
}

func (t *trial) startNode(cmd *exec.Cmd, n *node) (err error) {
	n.Process, err = proc.Start(t.ctx, cmd, t.dir, proc.Listening(n.address))
	if err == nil {
		t.nodes = append(t.nodes, n)
		t.cleanups = append(t.cleanups, n.Stop)
	}
	return err
}
