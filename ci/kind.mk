.PHONY: conformance-kind
conformance-kind: build image-binaries ## Run the suite on kind; ARGS go to "olmconform run"
	ci/kind/conformance bin/olmconform $(ARGS)
