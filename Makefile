VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
GOOS ?= $(shell go env GOOS)
GOARCH ?= $(shell go env GOARCH)
ARCHIVE := turnway-$(VERSION)-$(GOOS)-$(GOARCH)
NODE_PACKAGES := web $(patsubst %/package.json,%,$(wildcard bench/node/package.json))
GO_MODULES := . $(patsubst %/go.mod,%,$(wildcard bench/go.mod))

# Tools are installed outside the clone, so that every clone shares them.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/turnway-tools/$(shell go env GOVERSION)
GOLANGCI_LINT := $(TOOLS)/golangci-lint@v2.15.0/golangci-lint
APIDIFF := $(TOOLS)/apidiff@v0.0.0-20261211212107-2c960c75c82f/apidiff

# The race detector leaves out two libraries that only compute, and that would take most of its time: SQLite's C code,
# translated to Go, and the assembler of sonic's codecs. Never add a package that uses sync.Map, as the SQLite driver
# does. The linker may give its unchecked copy of that generic type to every package, which causes false reports.
NO_RACE := modernc.org/sqlite/lib modernc.org/libc github.com/twitchyliquid64/golang-asm/...
RACE_FLAGS := -race $(foreach package,$(NO_RACE),-gcflags=$(package)=-race=false) -timeout=30m

.PHONY: help build test test-race race-flags test-bench test-web fresh-bundles lint lint-go lint-web apidiff check
.PHONY: node-modules web bench bench-quick fault soak dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/turnway
	CGO_ENABLED=0 go build -o bin/turnway ./cmd/turnway

test: ## Run the Go tests
	go test ./...

# The flags go in GOFLAGS so that they also reach the server that the tests build.
test-race: web/node_modules ## Run them with the race detector, and fail where a server is missing
	TURNWAY_TEST_REQUIRE_SERVERS=1 GOFLAGS="$$(go env GOFLAGS) $(RACE_FLAGS)" go test ./...

race-flags:
	@echo $(RACE_FLAGS)

test-bench: ## Test the benchmark's own code
	for module in $(filter-out .,$(GO_MODULES)); do go test -C $$module ./... || exit; done

test-web: web/node_modules ## Run the browser tests
	go build -buildvcs=false -ldflags='-s -w' -o bin/turnway-test ./cmd/turnway
	TURNWAY_TEST_BINARY=$(CURDIR)/bin/turnway-test npm --prefix web test

fresh-bundles: web ## Check that the committed bundles and protocol types match their source
	git diff --exit-code --stat internal/api/web/dist web/client/protocol.gen.ts

lint: lint-go lint-web ## Run gofmt, go vet, golangci-lint, ESLint and tsc

lint-go: $(GOLANGCI_LINT)
	@unformatted=$$(git ls-files '*.go' | xargs gofmt -l); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	for module in $(GO_MODULES); do (cd $$module && go vet ./... && $(GOLANGCI_LINT) run) || exit; done

lint-web: node-modules
	for package in $(NODE_PACKAGES); do npm --prefix $$package run lint && npm --prefix $$package run typecheck || exit; done

apidiff: $(APIDIFF) ## Check that the public Go packages are compatible with each release
	.ci/apidiff $(APIDIFF)

check: fresh-bundles lint apidiff test-race test-bench test-web ## All that CI runs

node-modules: $(NODE_PACKAGES:%=%/node_modules)

web: web/node_modules ## Rebuild the browser's protocol types and bundles
	npm --prefix web run build

bench: bench/node/node_modules ## Measure Turnway beside Centrifuge, Node and the socket floor
	go run -C bench .

bench-quick: bench/node/node_modules ## The same, smaller, in under two minutes
	go run -C bench . -quick

TURNWAY_FAULT_SEEDS ?= 20
TURNWAY_FAULTS_PER_SEED ?= 50
# Seven clusters fit on two cores. With too many, connections to PostgreSQL time out and the run fails.
TURNWAY_FAULT_PARALLEL ?= 7

fault: ## Inject 1,000 faults, on 20 seeds, into clusters under load
	TURNWAY_TEST_REQUIRE_SERVERS=1 TURNWAY_FAULT_SEEDS=$(TURNWAY_FAULT_SEEDS) TURNWAY_FAULTS_PER_SEED=$(TURNWAY_FAULTS_PER_SEED) \
		go test -count=1 -timeout=90m -parallel=$(TURNWAY_FAULT_PARALLEL) -v ./internal/test/e2e/fault

soak: ## Run ten minutes of mixed load, and check that nothing leaks
	TURNWAY_SOAK_DURATION=10m go test -count=1 -timeout=30m -v -run TestBinary/soak ./internal/test/e2e/ops

dist: ## Pack the binary, the manual and deploy/ into dist/
	rm -rf dist/$(ARCHIVE)
	CGO_ENABLED=0 GOOS=$(GOOS) GOARCH=$(GOARCH) go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o dist/$(ARCHIVE)/ ./cmd/turnway
	cp -R README.md CONTRIBUTING.md LICENSE docs deploy dist/$(ARCHIVE)/
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)

$(TOOLS)/golangci-lint@%/golangci-lint:
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

$(TOOLS)/apidiff@%/apidiff:
	GOBIN=$(@D) go install golang.org/x/exp/cmd/apidiff@$*

%/node_modules: %/package-lock.json
	npm --prefix $* ci --prefer-offline --no-audit --no-fund
	touch $@
