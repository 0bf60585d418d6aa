GOLANGCI_LINT_VERSION := 2.12.2
SPECTRAL_VERSION := 6.16.3

# Compiled on first use. Point this at a ready-built binary of the same version to skip that.
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
# The linter's cache names files by their absolute paths, so one shared with another checkout reports on that one's files.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.cache/golangci-lint
PYTHON ?= python3
VENV ?= .cache/venv
SCHEMATHESIS_VENV ?= $(VENV)-schemathesis
PRICES_VENV ?= $(VENV)-prices
SPECTRAL ?= .cache/spectral
FUZZTIME ?= 20s
# The benchmark's peer, compiled on first use. JAEGER= leaves it out.
JAEGER ?= .cache/jaeger
VERSION ?= $(shell sed -n 's/^var Version = "\(.*\)"/\1/p' pkg/config/version.go)
# The last release, whose data every later build must open. It is compiled on first use, and kept in RELEASES.
RELEASE := 5a43e93da1c80e0afa7baa121e19c3578b446085
RELEASES ?= .cache/releases
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

WEB := services/query-api/web
PRICES := pkg/run/usage/generate
PACKAGES := ./... ./test/...
GO_TEST = go test $(if $(filter 1,$(RACE)),-race)
# Go's test cache cannot see the server that a test builds and runs.
GO_TEST_SERVER = $(GO_TEST) -count=1
RELEASE_BINARY = $(abspath $(RELEASES))/aep-$(RELEASE)
WITH_RELEASE = AEP_TEST_RELEASE="$(RELEASE_BINARY)"
# These take too long for CI, and have a command of their own.
MOVE_FAULTS := TestMigration|TestMoveToS3

.DEFAULT_GOAL := help
.PHONY: help build dist run test test-integration test-faults test-managed test-clients test-s3 test-install test-deploy manifests test-full lint bench venv
.PHONY: test-faults-moves recordings prices test-spectral test-upgrade release-binary test-api test-overload test-overload-cluster fuzz dashboard test-browser lint-dashboard bench-release bench-browser node-modules

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-18s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/aep
	go build -o bin/aep ./cmd/aep

dist: ## Write an archive for each of PLATFORMS, and checksums, to dist/
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name="aep-$(VERSION)-$$os-$$arch"; \
		echo "dist/$$name.tar.gz"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -o "dist/$$name/aep" \
			-ldflags "-s -w -X $$(go list ./pkg/config).Version=$(VERSION)" ./cmd/aep; \
		cp -R README.md CHANGELOG.md docs "dist/$$name/"; \
		COPYFILE_DISABLE=1 tar -C dist -czf "dist/$$name.tar.gz" "$$name"; \
		rm -r "dist/$$name"; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz > SHA256SUMS

run: build ## Start the whole pipeline in one process
	@exec bin/aep dev

test: ## Run every test that needs only Go; RACE=1 adds the race detector
	$(GO_TEST) ./... $(ARGS)
	$(GO_TEST_SERVER) ./test/... $(ARGS)

test-integration: ## Run the black-box and AgentPair tests on Kafka, Redis and Postgres (needs Docker)
	AEP_TEST_TARGET=cluster $(GO_TEST_SERVER) ./test/blackbox/... ./test/agentpair $(ARGS)

test-faults: ## Break a cluster under load, and check that nothing is lost (needs Docker)
	$(GO_TEST_SERVER) -tags docker -timeout 2h ./test/faults -skip '$(MOVE_FAULTS)' $(ARGS)

test-faults-moves: release-binary ## Do the same in the migration and the move to S3 (needs Docker, git and rclone)
	$(WITH_RELEASE) $(GO_TEST_SERVER) -tags docker -timeout 2h ./test/faults -run '$(MOVE_FAULTS)' $(ARGS)

test-managed: ## Test with TLS, SCRAM, Redis Cluster and Sentinel, and PgBouncer (needs Docker)
	$(GO_TEST_SERVER) -tags docker -timeout 30m ./test/managed $(ARGS)
	AEP_TEST_PARTS=kafka-scram,redis-cluster,pgbouncer $(MAKE) test-integration

test-upgrade: release-binary ## Start today's build on what the last release stored (needs Docker and git)
	$(WITH_RELEASE) $(GO_TEST_SERVER) -tags upgrade -parallel 4 ./test/upgrade $(ARGS)

release-binary: $(RELEASES)/aep-$(RELEASE)

$(RELEASES)/aep-$(RELEASE):
	@git cat-file -e '$(RELEASE)^{commit}' 2>/dev/null || { \
		echo "This clone does not have the release, commit $(RELEASE). If it is shallow, run git fetch --unshallow."; exit 1; }
	source=$$(mktemp -d) && trap 'rm -rf "$$source"' EXIT && git archive $(RELEASE) | tar -x -C "$$source" && \
		GOWORK=off go build -C "$$source" -buildvcs=false -o "$(abspath $@)" ./cmd/aep

test-clients: venv ## Run the clients of AEP, OpenTelemetry, Codon and Langfuse against the server (needs Python 3.11+ and Node.js)
	npm ci --silent --no-audit --no-fund --ignore-scripts --prefix test/clients
	AEP_TEST_PYTHON="$(abspath $(VENV))/bin/python" $(GO_TEST_SERVER) -tags clients ./test/clients/... $(ARGS)

recordings: ## Record the agent frameworks anew, or those named in ARGS (needs Python 3.11 and Node.js 24)
	PYTHON="$(PYTHON)" go run ./test/frameworks/record $(ARGS)

test-api: ## Run Schemathesis against the server's OpenAPI document; ARGS go to it (needs Python 3.11+)
	$(call install-python,test/schemathesis/requirements.txt,$(SCHEMATHESIS_VENV))
	AEP_TEST_SCHEMATHESIS="$(abspath $(SCHEMATHESIS_VENV))/bin/schemathesis" AEP_TEST_SCHEMATHESIS_ARGS="$(ARGS)" \
		$(GO_TEST_SERVER) -tags schemathesis ./test/schemathesis

# Never with the race detector, whose own memory would pass the cap.
test-overload: ## Send oversized requests and play slow clients, under a memory cap (needs Linux)
	go test -count=1 -timeout 30m -tags overload ./test/overload $(ARGS)

test-overload-cluster: ## Do the same to a pod of each role, under the chart's memory limits (needs Linux and Docker)
	AEP_TEST_TARGET=cluster $(MAKE) test-overload

fuzz: ## Run every fuzz target for FUZZTIME
	@set -e; grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' cmd pkg services | sed 's|/[^/]*:func | |' | while read -r package target; do \
		echo "$$package $$target"; \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(ARGS) "./$$package"; \
	done

test-s3: ## Keep archives and blocks on an S3 server (needs rclone)
	$(GO_TEST_SERVER) -tags s3 ./pkg/s3/... ./pkg/export ./pkg/store/upkeep $(ARGS)

test-spectral: ## Run AgentPair's spectral runner with the real linter (needs Node.js)
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$(SPECTRAL)" @stoplight/spectral-cli@$(SPECTRAL_VERSION)
	PATH="$(abspath $(SPECTRAL))/node_modules/.bin:$$PATH" $(GO_TEST_SERVER) -tags spectral -run 'Spectral|Confined' ./pkg/agentpair/runner $(ARGS)

test-install: ## Install the last commit by go install and from a make dist archive, and run each
	$(GO_TEST_SERVER) -tags install -timeout 30m -run Installed ./test/cli $(ARGS)

test-deploy: ## Test the image, chart, manifests and compose stack (needs Docker and Kubernetes tools)
	AEP_TEST_CRDS="$${AEP_TEST_CRDS:-$$(.ci/install-crds)}" $(GO_TEST_SERVER) -tags deploy -timeout 30m ./test/deploy $(ARGS)

manifests: ## Generate deploy/k8s from the chart (needs Helm)
	manifests=$$(deploy/k8s/generate) && printf '%s\n' "$$manifests" > deploy/k8s/manifests.yaml

prices: ## Bring the built-in prices up to the pinned list, keeping earlier ones (needs Python 3.11+)
	$(call install-python,$(PRICES)/requirements.txt,$(PRICES_VENV))
	"$(PRICES_VENV)/bin/python" $(PRICES)/export.py | go run ./$(PRICES) pkg/run/usage/prices.json

test-browser: build node-modules ## Run the dashboard's tests (needs Node.js and Chromium)
	cd $(WEB) && npm test -- $(ARGS)

test-full: test test-browser test-clients test-api test-overload test-overload-cluster test-s3 test-spectral test-integration test-install test-upgrade test-faults test-faults-moves test-managed test-deploy ## Run every suite

dashboard: node-modules ## Rebuild the dashboard after changing its source (needs Node.js)
	cd $(WEB) && npm run build

lint-dashboard: node-modules
	cd $(WEB) && npm run lint
	cd $(WEB) && npm run build -- --logLevel warn --emptyOutDir --outDir node_modules/.fresh
	@diff -rq $(WEB)/dist $(WEB)/node_modules/.fresh || { echo "The dashboard's build is stale. Run make dashboard."; exit 1; }

lint: venv lint-dashboard ## Run the dashboard's checks, go vet, golangci-lint and ruff
	go vet -tags s3,spectral,clients,schemathesis,overload,install,docker,deploy,upgrade $(PACKAGES)
	$(GOLANGCI_LINT) run $(PACKAGES)
	"$(VENV)/bin/ruff" check --no-cache --config test/clients/pyproject.toml test/clients test/frameworks test/schemathesis examples/python $(PRICES)
	"$(VENV)/bin/ruff" format --no-cache --config test/clients/pyproject.toml --diff test/clients test/frameworks test/schemathesis examples/python $(PRICES)

bench: build $(JAEGER) ## Run the benchmark; ARGS=-h lists its options
	AEP_BIN="$(CURDIR)/bin/aep" go run ./test/bench -jaeger "$(JAEGER)" $(ARGS)

bench-release: release-binary ## Run the benchmark with the last release beside today's build (needs git)
	$(MAKE) bench ARGS='-release "$(RELEASE_BINARY)" $(ARGS)'

# Its go.mod has a replace directive, so go install cannot build it.
.cache/jaeger:
	go mod download github.com/jaegertracing/jaeger@v1.75.0
	GOWORK=off go build -C "$$(go env GOMODCACHE)/github.com/jaegertracing/jaeger@v1.75.0" -o "$(CURDIR)/$@" ./cmd/jaeger

bench-browser: build node-modules ## Measure the dashboard in Chromium
	cd $(WEB) && npm run bench -- $(ARGS)

node-modules:
	@cd $(WEB) && { cmp -s package-lock.json node_modules/.installed || { \
		npm ci --no-audit --no-fund && cp package-lock.json node_modules/.installed; }; }

# Compared by content: in a fresh clone every file is newer than a kept environment.
define install-python
@cmp -s $(1) "$(2)/requirements.txt" || { \
	echo "Installing Python packages into $(2)" && \
	$(PYTHON) -m venv "$(2)" && \
	"$(2)/bin/pip" install --quiet --disable-pip-version-check -r $(1) && \
	cp $(1) "$(2)/"; }
endef

venv:
	$(call install-python,test/clients/requirements.txt,$(VENV))
