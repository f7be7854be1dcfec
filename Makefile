GOLANGCI_LINT := bin/golangci-lint-v2.15.0
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
GOOS ?= $(shell go env GOOS)
GOARCH ?= $(shell go env GOARCH)
ARCHIVE := turnway-$(VERSION)-$(GOOS)-$(GOARCH)
NODE_PACKAGES := web $(patsubst %/package.json,%,$(wildcard bench/node/package.json))
GO_MODULES := . $(patsubst %/go.mod,%,$(wildcard bench/go.mod))

.PHONY: help build test test-race test-bench test-web lint check web bench bench-quick fault soak dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-12s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/turnway
	CGO_ENABLED=0 go build -o bin/turnway ./cmd/turnway

test: ## Run the Go tests
	go test ./...

test-race: ## Run them with the race detector, and fail where a server is missing
	TURNWAY_TEST_REQUIRE_SERVERS=1 go test -race -timeout=30m ./...

test-bench: ## Test the benchmark's own code
	for module in $(filter-out .,$(GO_MODULES)); do go test -C $$module ./... || exit; done

test-web: web ## Check that the bundles are fresh, and run the browser tests
	git diff --exit-code --stat internal/api/web/dist
	npm --prefix web test

lint: $(GOLANGCI_LINT) $(NODE_PACKAGES:%=%/node_modules) ## Run gofmt, go vet, golangci-lint, ESLint and tsc
	@unformatted=$$(git ls-files '*.go' | xargs gofmt -l); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	for module in $(GO_MODULES); do (cd $$module && go vet ./... && $(CURDIR)/$(GOLANGCI_LINT) run) || exit; done
	for package in $(NODE_PACKAGES); do npm --prefix $$package run lint && npm --prefix $$package run typecheck || exit; done

check: lint test-race test-bench test-web ## All that CI runs

web: web/node_modules ## Rebuild the widget's and Agent Manager's bundles
	npm --prefix web run build

bench: bench/node/node_modules ## Measure Turnway beside Centrifuge, Node and the socket floor
	go run -C bench .

bench-quick: bench/node/node_modules ## The same, smaller, in under two minutes
	go run -C bench . -quick

fault: ## Kill and freeze nodes, Redis and PostgreSQL under load for ten minutes
	TURNWAY_TEST_REQUIRE_SERVERS=1 TURNWAY_FAULT_DURATION=10m go test -count=1 -timeout=30m -v ./internal/test/e2e/fault

soak: ## Run ten minutes of mixed load, and check that nothing leaks
	TURNWAY_SOAK_DURATION=10m go test -count=1 -timeout=30m -v -run TestBinary/soak ./internal/test/e2e/ops

dist: ## Pack the binary, the manual and deploy/ into dist/
	rm -rf dist/$(ARCHIVE)
	CGO_ENABLED=0 GOOS=$(GOOS) GOARCH=$(GOARCH) go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o dist/$(ARCHIVE)/ ./cmd/turnway
	cp -R README.md LICENSE docs deploy dist/$(ARCHIVE)/
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(patsubst bin/golangci-lint-%,%,$@)
	mv bin/golangci-lint $@

%/node_modules: %/package-lock.json
	npm --prefix $* ci
	touch $@
