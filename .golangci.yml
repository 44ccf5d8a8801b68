version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    gocognit:
      min-complexity: 30
    misspell:
      ignore-rules: [cancelled, cancelling]
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick)$
          msg: the domain takes now as an argument
    # Imports point inward: cmd → app → adapters → ports → domain.
    depguard:
      rules:
        domain:
          files: ["**/domain/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/patchbay/patchbay/domain]
        domain-is-pure:
          files: ["**/domain/**", "!$test"]
          deny:
            - { pkg: os, desc: the domain does no I/O }
            - { pkg: net/http, desc: the domain does no I/O }
            - { pkg: log, desc: the domain does not log }
            - { pkg: sync, desc: use cases own the locks }
            - { pkg: context, desc: the domain never waits }
            - { pkg: crypto/rand, desc: the domain takes randomness as an argument }
        ports:
          files: ["**/ports/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/patchbay/patchbay/domain
            - github.com/patchbay/patchbay/ports
        use-cases:
          files: ["**/app/internal/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/google/uuid
            - github.com/patchbay/patchbay/domain
            - github.com/patchbay/patchbay/ports
            - github.com/patchbay/patchbay/app/internal
        adapters:
          files: ["**/adapters/**"]
          deny:
            - { pkg: github.com/patchbay/patchbay/app, desc: adapters reach use cases through interfaces }
            - { pkg: go.uber.org/fx, desc: wiring belongs in app }
        cmd:
          files: ["**/cmd/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/mattn/go-isatty
            - github.com/urfave/cli/v3
            - github.com/patchbay/patchbay/app
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^domain/
      - linters: [forbidigo, gocognit, unparam]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/patchbay/patchbay]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
