// Package doctor tries what a server depends on, and says how to fix what
// fails. It keeps nothing that it writes, and each model role costs two or three short requests.
package doctor

import (
	"context"
	"errors"
	"iter"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/turnway/turnway/internal/config"
	"github.com/turnway/turnway/internal/db"
	"github.com/turnway/turnway/stream"
)

// checkTimeout bounds the check of one server.
const checkTimeout = time.Minute

// A Finding is the result of one check. It holds no secret.
type Finding struct {
	Part  string
	Found string
	// Fix says what to do, and is empty if all is well.
	Fix string
}

func failed(part string, err error, fix string) Finding {
	found := strings.TrimPrefix(err.Error(), part+": ")
	return Finding{Part: part, Found: strings.Join(strings.Fields(found), " "), Fix: fix}
}

// Examine yields each finding as it is made.
func Examine(ctx context.Context, settings *config.Config, remotes RemoteAgents) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		database, databaseID := checkDatabase(ctx, settings)
		if !yield(database) {
			return
		}
		if !yield(checkRedis(ctx, settings, databaseID, database.Fix == "")) {
			return
		}

		roles, err := settings.OpenModels("")
		if err != nil {
			yield(failed("models", err, "Correct the config file."))
			return
		}
		defer roles.Close()
		for _, name := range slices.Sorted(maps.Keys(settings.Models)) {
			if !yield(checkModel(ctx, settings, roles, name)) {
				return
			}
		}
		for _, a := range settings.Agents {
			if a.Remote != nil && !yield(checkRemote(ctx, a, remotes)) {
				return
			}
		}
	}
}

func checkRedis(ctx context.Context, settings *config.Config, databaseID string, databaseRead bool) Finding {
	const part = "redis"
	if settings.Redis == "" && db.IsPostgres(settings.Database) {
		return Finding{Part: part, Found: "none is set; set one before you run a second node"}
	}
	if settings.Redis == "" {
		return Finding{Part: part, Found: "none is set, and one node needs none"}
	}

	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	foreign, err := stream.CheckRedis(ctx, settings.Redis, databaseID)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case network != nil && network.Op == "dial":
		return failed(part, err, "Start Redis, or correct the host and port in the redis URL.")
	case err != nil:
		return failed(part, err, "Check the redis URL's user, password, scheme (rediss for TLS) and master_name. "+
			"The user needs the ACL &turnway:* +subscribe +publish +pubsub|channels +ping.")
	case foreign && databaseRead:
		return Finding{
			Part:  part,
			Found: "nodes of another database are using it",
			Fix:   "Give this node the same database as those, or a Redis server of its own.",
		}
	}
	return Finding{Part: part, Found: "it answers, and lets this user publish"}
}
