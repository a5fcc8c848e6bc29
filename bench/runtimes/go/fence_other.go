//go:build !amd64 && !arm64

package main

import "sync/atomic"

func fence() {
	var word int32
	atomic.AddInt32(&word, 1)
}
