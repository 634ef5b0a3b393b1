# Checks published bundles and catalogs that are kept outside this repository. See ci/corpus.
CORPUS_TARGET ?= reference
CORPUS_REPORT ?= report/corpus

.PHONY: corpus
corpus: build
	@test -n "$(CORPUS)" || { echo 'usage: make corpus CORPUS=dir [CORPUS_TARGET=file]' >&2; exit 2; }
	ci/corpus "$(CORPUS)" "$(CORPUS_REPORT)" --target "$(CORPUS_TARGET)"
