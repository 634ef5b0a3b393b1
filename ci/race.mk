# The detector needs cgo, so this compiles everything anew but for the control plane.
.PHONY: test-race
test-race: build ## Run the suite under the race detector; needs a C compiler
	CGO_ENABLED=1 go build -race -o bin/race/ ./cmd/olm-reference
	CGO_ENABLED=1 go test -race -count=1 -vet=off -timeout=60m ./ci/racetest -args -reference='$(CURDIR)/bin/race/olm-reference' $(ARGS)
