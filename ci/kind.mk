.PHONY: conformance-kind
conformance-kind: build image-binaries ## Run the suite on kind; ARGS go to "olmconform run"
	ci/kind/with-kind bin/olmconform run --cluster kind $(ARGS)

.PHONY: test-kind
test-kind: build image-binaries ## Test leader hand-over and --cluster existing, on kind; ARGS go to those runs
	go test -v -count=1 -vet=off -ldflags='-s -w' -timeout=60m \
		-exec "'$(CURDIR)/ci/kind/with-kind'" ./ci/kindtest -args -kind -- $(ARGS)
