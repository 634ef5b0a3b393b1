IMAGE ?= olm-reference:latest

platform = $(shell go env GOOS)-$(shell go env GOARCH)
archive = olmconform-$(or $(RELEASE),$(commit),devel)-$(platform)
static_build = CGO_ENABLED=0 go build -ldflags='$(ldflags)'

# Images hold Linux programs. On any other system olmconform looks for them in linux/ beside itself.
linux_programs = [ "$$(go env GOOS)" = linux ] || \
	GOOS=linux $(static_build) -o $(1)/linux/ ./cmd/olm-fixture ./cmd/olm-reference

.PHONY: image-binaries
image-binaries:
	@$(call linux_programs,bin)

.PHONY: image
image: build image-binaries ## Write the reference's image, named IMAGE, to dist/olm-reference.tar; PUSH=1 also pushes it
	mkdir -p dist
	bin/olmconform images olm-reference:latest --tag '$(IMAGE)' --export dist/olm-reference.tar $(if $(filter 1,$(PUSH)),--push)

.PHONY: dist
dist: ## Write a release archive for GOOS and GOARCH, and its checksum, to dist/
	rm -rf dist/$(archive)
	$(static_build) -o dist/$(archive)/ ./cmd/...
	$(call linux_programs,dist/$(archive))
	cp -R LICENSE README.md docs dist/$(archive)/
	tar -C dist -czf dist/$(archive).tar.gz $(archive)
	rm -r dist/$(archive)
	cd dist && shasum -a 256 $(archive).tar.gz >$(archive).tar.gz.sha256
