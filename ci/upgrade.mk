# The commit of the latest release.
RELEASED ?= cd1432c
released := $(CURDIR)/.cache/$(RELEASED)

$(released)/olm-reference:
	mkdir -p $(released)
	git archive $(RELEASED) | tar -x -C $(released)
	cd $(released) && go build -ldflags='-s -w' ./cmd/olm-reference

.PHONY: test-upgrade
test-upgrade: build $(released)/olm-reference ## Have the reference take over what its latest release set up
	OLM_REFERENCE=$(released)/olm-reference bin/olmconform run --upgrade-from fixtures/targets/reference-program.yaml $(ARGS)
