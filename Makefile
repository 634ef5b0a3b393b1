# Each set of compiler flags compiles Kubernetes anew, so every target uses this one. Images need
# static programs anyway.
export CGO_ENABLED := 0
# Property tests try the same cases on every run, unless another seed is given.
export RAPID_SEED ?= 1
export OLMCONFORM := $(CURDIR)/bin/olmconform

GOLANGCI_LINT ?= golangci-lint
ACTIONLINT ?= actionlint

# The programs name their commit, and their release if RELEASE is given.
commit := $(shell git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null)
stamp := -X github.com/olmconform/olmconform/internal/version
ldflags = -s -w $(stamp).commit=$(commit) $(stamp).release=$(RELEASE)

.PHONY: build
build: ## Build the programs into bin/
	go build -ldflags='$(ldflags)' -o bin/ ./cmd/...

.PHONY: install
install: ## Put the same build where "go install" puts programs
	go install -ldflags='$(ldflags)' ./cmd/...

.PHONY: conformance
conformance: build ## Run the suite against the reference on the sandbox; ARGS go to "olmconform run"
	bin/olmconform run $(ARGS)

.PHONY: selfcheck
selfcheck: build ## Prove that the scenarios can fail
	bin/olmconform selfcheck $(ARGS)

.PHONY: explore
explore: build ## Search for ways to make the reference break a law; ARGS go to "olmconform explore"
	bin/olmconform explore --out report/explore $(ARGS)

# "go test" would vet all of Kubernetes a second time; lint does that once.
.PHONY: test
test: build ## Run the Go tests
	go test -vet=off -ldflags='-s -w' ./...

.PHONY: lint
lint: ## Run actionlint, go vet and golangci-lint
	$(ACTIONLINT) .github/workflows/*
	go vet ./...
	$(GOLANGCI_LINT) run

.PHONY: docs
docs: ## Rewrite the generated pages and schemas
	go test -vet=off ./features -run TestGeneratedPagesAreCurrent -update
	go generate ./internal/report/schemas

.PHONY: help
help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 18

include ci/*.mk
