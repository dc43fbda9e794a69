# docs/testing.md describes these targets.

LINT_VERSION := v2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint

# The race detector needs cgo, and so a C compiler. `make test RACE=` turns it off.
RACE = $(shell command -v $$(go env CC) >/dev/null && [ "$$(go env CGO_ENABLED)" = 1 ] && echo -race)

# -count=1: Go's test cache cannot see that the black-box tests depend on the binary they build.
# -parallel: those tests mostly wait, so more of them fit than there are cores.
GO_TEST := go test -count=1 -parallel 4

# The property tests try the same cases on every run, unless told otherwise.
export RAPID_SEED ?= 1

# docs/install.md describes these.
PREFIX = /usr/local
VERSION = $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS = linux_amd64 linux_arm64 darwin_amd64 darwin_arm64
TRIMPATH = -trimpath
BUILD_RELEASE = CGO_ENABLED=0 go build $(TRIMPATH) -ldflags '-s -w -X main.release=$(VERSION)'

.PHONY: run build install dist test lint linter compat compat-full powercut memorycap mutants soak demo bench bench-homes bench-plugins

run: build
	exec bin/weir serve --config broker.toml $(ARGS)

build:
	CGO_ENABLED=0 go build -o bin/weir ./cmd/weir

install:
	$(BUILD_RELEASE) -o "$(DESTDIR)$(PREFIX)/bin/weir" ./cmd/weir

dist: $(PLATFORMS:%=dist-%)

# The archive's files belong to root, since the builder's user id would be a stranger's on another machine.
dist-%: NAME = weir_$(VERSION)_$*
dist-%:
	rm -rf "dist/$(NAME)"
	GOOS=$(word 1,$(subst _, ,$*)) GOARCH=$(word 2,$(subst _, ,$*)) $(BUILD_RELEASE) -o "dist/$(NAME)/weir" ./cmd/weir
	cp -R $(wildcard README.md LICENSE) broker.toml deploy docs "dist/$(NAME)"
	tar -czf "dist/$(NAME).tar.gz" --owner=0 --group=0 --numeric-owner -C dist "$(NAME)"
	rm -r "dist/$(NAME)"

test: lint
	$(GO_TEST) $(RACE) -timeout 12m ./... $(ARGS)

# The second run sees the files that only plugins compile, where `unused` would miss the calls from the host.
lint: $(LINT)
	go vet -tags compat,memorycap ./...
	$(LINT) run ./...
	GOOS=wasip1 GOARCH=wasm $(LINT) run --tests=false --disable unused ./sdk/... ./plugins/bundled/...

linter: $(LINT)

$(LINT):
	CGO_ENABLED=0 GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

compat:
	$(GO_TEST) -tags compat -timeout 15m ./tests/compat ./tests/differential ./tests/languages ./tests/console $(ARGS)

compat-full:
	$(GO_TEST) -tags compat -timeout 60m ./tests/compat ./tests/differential $(ARGS) -full
	$(GO_TEST) -tags compat -run ApacheKafka ./tests/transactions $(ARGS)

powercut:
	@go run ./tests/powercut $(ARGS)

memorycap:
	go test -count=1 -tags memorycap -timeout 30m -v -run TestUnderACap ./tests/limits $(ARGS)

mutants:
	@go run ./tests/mutants

soak:
	go run ./tests/soak $(ARGS)

demo:
	@go run ./tests/demo

bench:
	go run ./tests/bench $(ARGS)

bench-homes:
	go run ./tests/bench -homes 10000000,1000000 -mib 512 $(ARGS)

bench-plugins:
	go run ./tests/languages/bench
