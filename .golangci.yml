version: "2"

run:
  build-tags: [compat]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - funlen
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      # A table of cases may run long.
      - { path: _test\.go, linters: [funlen] }

  settings:
    funlen: { lines: 70, statements: -1 }
    gocognit: { min-complexity: 30 }
    nolintlint: { require-explanation: true, require-specific: true }
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: file-length-limit
          arguments: [{ max: 500 }]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code

    # Imports run one way. Tests may import what they need.
    depguard:
      rules:
        core:
          list-mode: lax
          files: ["${config-path}/core/**", "!$test"]
          deny:
            - { pkg: "net$", desc: core knows nothing of sockets }
            - { pkg: "net/http", desc: core knows nothing of HTTP }
            - { pkg: "github.com/tetratelabs/wazero", desc: core reaches plugins through core/policy }
        # Inside core: fault, clock < vfs, batch < log, journal, home < catalog, policy < producer, route, compact, group, access, txn < broker.
        core-bottom:
          list-mode: lax
          files: ["${config-path}/core/fault/**", "${config-path}/core/clock/**", "!$test"]
          deny:
            - { pkg: "weir/", desc: this layer of core imports only those below it }
        core-bytes:
          list-mode: lax
          files: ["${config-path}/core/vfs/**", "${config-path}/core/batch/**", "!$test"]
          allow: [weir/core/fault, weir/core/clock]
          deny:
            - { pkg: "weir/", desc: this layer of core imports only those below it }
        core-storage:
          list-mode: lax
          files: ["${config-path}/core/log/**", "${config-path}/core/journal/**", "${config-path}/core/home/**", "${config-path}/core/space/**", "!$test"]
          allow: [weir/core/fault, weir/core/clock, weir/core/vfs, weir/core/batch]
          deny:
            - { pkg: "weir/", desc: this layer of core imports only those below it }
        core-rules:
          list-mode: lax
          files: ["${config-path}/core/catalog/**", "${config-path}/core/policy/**", "${config-path}/core/commit/**", "!$test"]
          allow: [weir/core/fault, weir/core/clock, weir/core/vfs, weir/core/batch, weir/core/log, weir/core/journal, weir/core/policy]
          deny:
            - { pkg: "weir/", desc: this layer of core imports only those below it }
        core-parts:
          list-mode: lax
          files: ["${config-path}/core/producer/**", "${config-path}/core/route/**", "${config-path}/core/compact/**", "${config-path}/core/group/**", "${config-path}/core/access/**", "${config-path}/core/txn/**", "${config-path}/core/quota/**", "${config-path}/core/stats/**", "!$test"]
          allow: [weir/core/fault, weir/core/clock, weir/core/vfs, weir/core/batch, weir/core/log, weir/core/journal, weir/core/home, weir/core/policy, weir/core/catalog, weir/sdk]
          deny:
            - { pkg: "weir/", desc: only core/broker puts these parts together }
        core-top:
          list-mode: lax
          files: ["${config-path}/core/**", "!$test"]
          allow: [weir/core/, weir/sdk] # the SDK has the Java client's hash, which lane alignment needs too
          deny:
            - { pkg: "weir/", desc: core imports nothing else of the project }
        # Around it: cmd -> node -> config, protocol, plugins -> core.
        protocol:
          list-mode: lax
          files: ["${config-path}/protocol/**", "!$test"]
          allow: [weir/core/]
          deny:
            - { pkg: "weir/", desc: a protocol imports only core }
        plugins:
          list-mode: lax
          files: ["${config-path}/plugins/**", "!$test"]
          allow: [weir/core/, weir/plugins, weir/sdk]
          deny:
            - { pkg: "weir/", desc: plugins imports only core and the SDK }
        config:
          list-mode: lax
          files: ["${config-path}/config/**", "!$test"]
          allow: [weir/core/]
          deny:
            - { pkg: "weir/", desc: config imports only core }
        product:
          list-mode: lax
          files: ["${config-path}/cmd/**", "${config-path}/node/**", "!$test"]
          deny:
            - { pkg: "weir/tests", desc: the product does not depend on its tests }
        sdk:
          list-mode: strict
          files: ["${config-path}/sdk/**", "${config-path}/plugins/bundled/**", "!$test"]
          allow: [$gostd, weir/sdk, weir/plugins/bundled]
