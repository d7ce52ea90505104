version: "2"

run:
  build-tags: [system, external]
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocritic:
      disabled-checks:
        - captLocal # formulas keep their symbols: P, H0
        - dupSubExpr # fires on the code that cgo writes
        - ifElseChain
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-naming
        - name: error-return
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
    staticcheck:
      # The default set, less QF1005: math.Pow(1+z, 3) reads as the formula does.
      checks: [all, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022, -QF1005]
    # Imports point down this list:
    #   cmd, bench > coordinator, rank, slurm, report > pipeline > input > hdf5io > the science packages > vec
    depguard:
      rules:
        below-the-runtime:
          files: ["**/internal/**", "**/hdf5io/**", "!**/internal/report/**"]
          deny:
            - { pkg: weft/coordinator, desc: imports point down }
            - { pkg: weft/rank, desc: imports point down }
            - { pkg: weft/slurm, desc: imports point down }
            - { pkg: weft/internal/report, desc: imports point down }
        below-the-pipeline:
          files: ["**/internal/**", "**/hdf5io/**", "!**/internal/report/**", "!**/internal/pipeline/**"]
          deny:
            - { pkg: weft/internal/pipeline, desc: imports point down }
        below-input:
          files: ["**/internal/**", "**/hdf5io/**", "!**/internal/report/**", "!**/internal/pipeline/**", "!**/internal/input/**"]
          deny:
            - { pkg: weft/internal/input, desc: imports point down }
        science:
          files: ["**/internal/**", "!**/internal/report/**", "!**/internal/pipeline/**", "!**/internal/input/**"]
          deny:
            - { pkg: weft/hdf5io, desc: imports point down }
        vec:
          files: ["**/internal/vec/**", "!$test"]
          deny:
            - { pkg: weft/, desc: vec is the bottom layer }
        vector-instructions:
          files: ["$all", "!**/internal/vec/**"]
          deny:
            - { pkg: simd/archsimd, desc: "vector code is written once, against internal/vec" }
        network:
          files: ["$all", "!**/coordinator/**", "!**/rank/**", "!**/proto/**"]
          deny:
            - { pkg: weft/proto, desc: only coordinator and rank use the network }
            - { pkg: google.golang.org/grpc, desc: only coordinator and rank use the network }
            - { pkg: github.com/hashicorp/memberlist, desc: only coordinator and rank use the network }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
