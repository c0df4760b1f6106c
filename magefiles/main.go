//go:build !mage

package main

// Mage brings its own main. This one lets `go build ./...` pass.
func main() {}
