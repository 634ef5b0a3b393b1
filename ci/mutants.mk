.PHONY: mutants
mutants: build ## Make small changes to the reference, and list those that no scenario notices; ARGS=--help
	go run -ldflags='-s -w' ./ci/mutants $(ARGS)
