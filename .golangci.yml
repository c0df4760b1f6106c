version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam, bodyclose, copyloopvar, intrange, usestdlibvars]
  settings:
    misspell:
      locale: ""
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
