// Package doctor tries what a server depends on, and says how to mend what
// fails. It stores nothing, and each model role costs one short request.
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
	"github.com/turnway/turnway/internal/fault"
	"github.com/turnway/turnway/internal/model"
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
			if !yield(checkModel(ctx, role, settings.Models[role])) {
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

// checkModel calls the role alone, as its fallback would hide a failure.
func checkModel(ctx context.Context, role string, c model.Config) Finding {
	part := "model " + role
	if c.Provider == model.ProviderDemo {
		return Finding{Part: part, Found: "the built-in demo, which is not a language model"}
	}
	c.Fallback = ""
	roles, err := model.NewRoles(map[string]model.Config{role: c}, nil)
	if err == nil {
		defer roles.Close()
		ctx, cancel := context.WithTimeoutCause(ctx, patience, fault.New(fault.Timeout, "no whole answer came in %v", patience))
		defer cancel()
		if provider, chats := roles.Provider(role); chats {
			_, err = provider.Stream(ctx, &model.Request{Messages: []model.Message{{Role: model.RoleUser, Text: "Reply with the one word OK."}}}, func(string) {})
		} else {
			_, err = roles.Embedder().Embed(ctx, []string{"OK"})
		}
	}
	if err != nil {
		why := fault.From(err).Message
		return Finding{part, strings.TrimPrefix(why, "model "), strings.ReplaceAll(modelAdvice(why), "ROLE", "models."+role)}
	}
	return Finding{Part: part, Found: c.Model + " answers"}
}

func modelAdvice(why string) string {
	for _, rule := range []struct{ sign, advice string }{
		{"cannot reach", "Start the model's server, or correct ROLE.baseUrl."},
		{"HTTP 401", "Set ROLE.apiKey to a key that this provider accepts."},
		{"HTTP 403", "Give the key in ROLE.apiKey access to this model."},
		{"HTTP 429", "Check the quota and billing of the key in ROLE.apiKey."},
		{"HTTP 5", "The provider is failing. Try again, and consider setting ROLE.fallback."},
	} {
		if strings.Contains(why, rule.sign) {
			return rule.advice
		}
	}
	return "Check provider, baseUrl and model under ROLE."
}
