package keys_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/turnway/turnway/internal/access/keys"
	"github.com/turnway/turnway/internal/base/fault"
	"github.com/turnway/turnway/internal/test/testenv"
)

func TestStore(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, fresh func(testing.TB) string) {
		t.Run("a revocation holds on another node", func(t *testing.T) { testRevocation(t, fresh(t)) })
		t.Run("racing nodes make one first key", func(t *testing.T) { testBootstrap(t, fresh(t)) })
	})
}

func testRevocation(t *testing.T, target string) {
	ctx := t.Context()
	d := testenv.OpenDB(t, target)
	one := keys.NewStore(d, []keys.Configured{{User: "cy", Key: "0123456789abcdef"}})
	two := keys.NewStore(testenv.OpenDB(t, target), nil)

	made, secret, err := one.Create(ctx, keys.Grant{User: "ana", Account: "acme", Markings: []string{"billing"}})
	if err != nil {
		t.Fatal(err)
	}
	if key, err := two.Authenticate(ctx, secret); err != nil || key.User != "ana" || key.Account != "acme" || key.Markings[0] != "billing" {
		t.Fatalf("Authenticate = %+v, %v", key, err)
	}
	var row string
	if _, err := d.Row(ctx, `SELECT id || hash || grants FROM api_keys`, nil, &row); err != nil || strings.Contains(row, secret) {
		t.Errorf("stored row = %q, %v", row, err)
	}
	for account, want := range map[string]int{"": 2, "acme": 1, "default": 1, "other": 0} {
		if list, err := one.List(ctx, account); len(list) != want || err != nil {
			t.Errorf("List(%q) has %d keys, %v; want %d", account, len(list), err, want)
		}
	}

	if err := one.Revoke(ctx, "other", made.ID); !fault.Is(err, fault.NotFound) {
		t.Errorf("revoking from another account: %v", err)
	}
	if err := one.Revoke(ctx, "acme", made.ID); err != nil {
		t.Fatal(err)
	}
	if _, err := two.Authenticate(ctx, secret); !fault.Is(err, fault.Unauthorized) {
		t.Errorf("Authenticate after Revoke: %v", err)
	}
	if _, err := two.Get(ctx, made.ID); !fault.Is(err, fault.Unauthorized) {
		t.Errorf("Get after Revoke: %v", err)
	}

	configured, err := one.Authenticate(ctx, "0123456789abcdef")
	if err != nil || configured.Account != "default" {
		t.Fatalf("configured key = %+v, %v", configured, err)
	}
	if err := one.Revoke(ctx, "default", configured.ID); !fault.Is(err, fault.Conflict) {
		t.Errorf("revoking a configured key: %v", err)
	}
}

func testBootstrap(t *testing.T, target string) {
	secrets := make([]string, 4)
	var store *keys.Store
	var stores []*keys.Store
	for range secrets {
		store = keys.NewStore(testenv.OpenDB(t, target), nil)
		stores = append(stores, store)
	}
	var nodes sync.WaitGroup
	for i, node := range stores {
		nodes.Go(func() {
			var err error
			secrets[i], err = node.Bootstrap(t.Context())
			if err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	key, err := store.Authenticate(t.Context(), strings.Join(secrets, ""))
	if err != nil || !key.Admin || len(key.Scopes) != len(keys.AllScopes()) {
		t.Fatalf("secrets %q give %+v, %v; want one admin key", secrets, key, err)
	}
	if err := store.Revoke(t.Context(), "", key.ID); err != nil {
		t.Fatal(err)
	}
	if again, err := store.Bootstrap(t.Context()); again != "" || err != nil {
		t.Errorf("Bootstrap after a revocation = %q, %v", again, err)
	}
}

func TestInvalidEntriesNameTheirPath(t *testing.T) {
	const good = "0123456789abcdef"
	for path, entry := range map[string]keys.Configured{
		"key":         {User: "ana", Key: "short"},
		"user":        {User: "visitor:1", Key: good},
		"account":     {User: "ana", Account: "a b", Key: good},
		"scopes[1]":   {User: "ana", Key: good, Scopes: []string{keys.ScopeRun, "agent:run"}},
		"markings[0]": {User: "ana", Key: good, Markings: []string{""}},
	} {
		if err := entry.Validate(); err == nil || fault.From(err).Details["path"] != path {
			t.Errorf("Validate = %v, want a fault at %s", err, path)
		}
	}
}
