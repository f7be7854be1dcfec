// Package doctor tries what a server depends on, and says how to mend what
// fails. It stores nothing, and each model role costs two or three short requests.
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
	"github.com/turnway/turnway/internal/store/db"
	"github.com/turnway/turnway/stream"
)

// patience bounds the check of one server.
const patience = time.Minute

// A Finding is the result of one check. It holds no secret.
type Finding struct {
	Part, Found string
	// Mend says what to do, and is empty if all is well.
	Mend string
}

func failed(part string, err error, mend string) Finding {
	return Finding{part, strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), part+": ")), " "), mend}
}

// Examine yields each finding as it is made.
func Examine(ctx context.Context, settings *config.Config) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		finding, databaseID := checkDatabase(ctx, settings)
		if !yield(finding) || !yield(checkRedis(ctx, settings, databaseID, finding.Mend == "")) {
			return
		}
		for _, role := range slices.Sorted(maps.Keys(settings.Models)) {
			if !yield(checkModel(ctx, settings, role)) {
				return
			}
		}
	}
}

func checkRedis(ctx context.Context, settings *config.Config, databaseID string, databaseRead bool) Finding {
	const part = "redis"
	if settings.Redis == "" && db.IsPostgres(settings.Database) {
		return Finding{Part: part, Found: "none is set; set one before you run a second node"}
	} else if settings.Redis == "" {
		return Finding{Part: part, Found: "none is set, and one node needs none"}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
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
		return Finding{part, "nodes of another database are using it", "Give this node the same database as those, or a Redis server of its own."}
	}
	return Finding{Part: part, Found: "it answers, and lets this user publish"}
}
