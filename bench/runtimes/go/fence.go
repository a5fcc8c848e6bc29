//go:build amd64 || arm64

package main

// fence keeps later instructions from starting until earlier ones have finished.
func fence()
