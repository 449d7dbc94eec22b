PREFIX    ?= /usr/local
VERSION   ?= $(or $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null | sed 's/^v//'),0.1.0)
AGENTS    ?= linux-amd64 linux-arm64
PLATFORMS ?= linux/amd64 linux/arm64 linux/riscv64 linux/ppc64le linux/s390x linux/loong64 darwin/amd64 darwin/arm64 windows/amd64
OUTPUT    ?= bin/playc

# Builds and tests have the same flags, so that they share Go's cache.
export CGO_ENABLED = 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
LDFLAGS = -s -w -X playc/cmd/playc/internal/cli.version=$(VERSION)
PYTHON_FILES = $(shell find . -name '*.py' -not -path './.*' -not -path '*/testdata/*' -not -path '*/workloads/*'; grep -ls '^if __name__ ==\|^main()' tools/*)
share = $(DESTDIR)$(PREFIX)/share

.PHONY: all agents controller example test test-slow test-systems test-bridge lint bench cross install uninstall dist clean

# Go's cache knows what is out of date, so every target always runs.
all: agents
	@$(MAKE) --no-print-directory controller

agents:
	GOOS= GOARCH= go run ./runtime/transport/internal/agents/pack $(AGENTS)

controller:
	go build -tags embedagents -ldflags '$(LDFLAGS)' -o $(OUTPUT) ./cmd/playc

example: all
	examples/fleet/demo

# Many tests build playc and run it, which Go's cache of test results cannot see.
test:
	go test -count=1 -timeout 30m $(TESTFLAGS) ./...

# As root. Each of these takes a flag for more seeds or runs; CONTRIBUTING.md has them.
test-slow: all
	go run ./tools/faults -engine $(OUTPUT)
	go test -count=1 -timeout 30m -tags slow ./golden -run 'Rolling|Generated|OverSSH|ARolloutFails|NeverInterleave|KilledRotation|DiffIsSound' \
		-seeds 1000 -kills 20 -edits 200
	go run ./tools/mutants

# As root, with the packages in .ci/packages.
test-systems: all
	go test -count=1 -timeout 30m -tags systems $(TESTFLAGS) ./golden -run 'TestSystems|ExtendedAgent'

# As root. These need PostgreSQL and older releases of ansible-core, which tools/bridge installs.
test-bridge:
	tools/bridge

# LINTERS is the folder, with its slash, of linters that are not in PATH.
lint:
	$(LINTERS)golangci-lint run
	$(LINTERS)ruff check . $(PYTHON_FILES)
	$(LINTERS)mypy --ignore-missing-imports --disallow-untyped-defs --scripts-are-modules $(PYTHON_FILES)

bench: all
	go run ./tools/bench -engine $(OUTPUT) $(BENCHFLAGS) $(WORKLOADS)

# Shows that the other platforms compile. .ci/installs builds Linux amd64 and arm64 in full.
cross:
	for platform in $(filter-out linux/amd64 linux/arm64,$(PLATFORMS)); do \
		echo $$platform; GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -gcflags='all=-N -l -dwarf=false' ./cmd/playc/... || exit; \
	done
	GOOS=freebsd GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./cmd/playc-agent

install: all
	mkdir -p $(DESTDIR)$(PREFIX)/bin $(share)/bash-completion/completions $(share)/zsh/site-functions $(share)/fish/vendor_completions.d
	install -m 755 $(OUTPUT) $(DESTDIR)$(PREFIX)/bin/playc
	$(OUTPUT) man $(share)/man/man1
	$(OUTPUT) completion bash >$(share)/bash-completion/completions/playc
	$(OUTPUT) completion zsh >$(share)/zsh/site-functions/_playc
	$(OUTPUT) completion fish >$(share)/fish/vendor_completions.d/playc.fish

uninstall:
	rm -f $(DESTDIR)$(PREFIX)/bin/playc $(share)/man/man1/playc.1 $(share)/man/man1/playc-*.1 \
		$(share)/bash-completion/completions/playc $(share)/zsh/site-functions/_playc $(share)/fish/vendor_completions.d/playc.fish

dist:
	tools/dist $(VERSION) $(PLATFORMS)

clean:
	rm -rf bin dist examples/fleet/state runtime/transport/internal/agents/built
