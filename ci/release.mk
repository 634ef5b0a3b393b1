IMAGE ?= olm-reference:latest
# Further architectures whose nodes an archive's images should run on, such as "amd64 arm64".
NODE_ARCHITECTURES ?=

platform = $(shell go env GOOS)-$(shell go env GOARCH)
archive = olmconform-$(or $(RELEASE),$(commit),devel)-$(platform)
static_build = go build -ldflags='$(ldflags)'
image_programs = ./cmd/olm-fixture ./cmd/olm-reference

# Images hold Linux programs. On any other system olmconform looks for them in linux/ beside itself.
linux_dir = $(if $(filter linux-%,$(platform)),.,linux)
linux_programs = [ $(linux_dir) = . ] || GOOS=linux $(static_build) -o $(1)/linux/ $(image_programs); \
	for architecture in $(filter-out $(shell go env GOARCH),$(NODE_ARCHITECTURES)); do \
		GOOS=linux GOARCH=$$architecture $(static_build) -o $(1)/$(linux_dir)/$$architecture/ $(image_programs); \
	done

.PHONY: image-binaries
image-binaries:
	@set -e; $(call linux_programs,bin)

.PHONY: image
image: build image-binaries ## Write the reference's image, named IMAGE, to dist/olm-reference.tar; PUSH=1 also pushes it
	mkdir -p dist
	bin/olmconform images olm-reference:latest --tag '$(IMAGE)' --export dist/olm-reference.tar $(if $(filter 1,$(PUSH)),--push)

.PHONY: dist
dist: ## Write the archive of RELEASE for GOOS and GOARCH, and its checksum, to dist/
	rm -rf dist/$(archive)
	$(static_build) -o dist/$(archive)/ ./cmd/...
	set -e; $(call linux_programs,dist/$(archive))
	cp -R LICENSE README.md docs dist/$(archive)/
	tar -C dist -czf dist/$(archive).tar.gz $(archive)
	rm -r dist/$(archive)
	cd dist && shasum -a 256 $(archive).tar.gz >$(archive).tar.gz.sha256

.PHONY: test-action
test-action: ## Try the GitHub Action's script on an archive built here; ARGS go to its "olmconform run"
	$(MAKE) dist RELEASE=v0.0.0-test
	ci/action/test dist v0.0.0-test '$(ARGS)'
