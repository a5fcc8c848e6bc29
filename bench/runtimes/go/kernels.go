package main

// The kernels of bench/runner/kernels.h, on goroutines and channels.

import (
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"sync"
	"time"
)

// A probe makes `count` runs, and returns how many operations that was.
type probe func(count uint64) (operations uint64, right bool)

var probes = map[string]func(size uint64) probe{
	"fib":             fibProbe,
	"skynet":          skynet.probe,
	"unbalanced-tree": unbalanced.probe,
	"queens":          func(n uint64) probe { return queens.probe(1<<n - 1) },
	"senders-1":       channelProbe,
	"senders-4":       channelProbe,
}

// half is the result of a goroutine that its parent waits for.
type half struct {
	sync.WaitGroup
	sum uint64
}

func fib(n uint64) uint64 {
	if n < 2 {
		return n
	}
	var second half
	second.Add(1)
	go func() {
		second.sum = fib(n - 2)
		second.Done()
	}()
	first := fib(n - 1)
	second.Wait()
	return first + second.sum
}

func repeated(worth, expected uint64, run func() uint64) probe {
	return func(count uint64) (uint64, bool) {
		for i := uint64(0); i < count; i++ {
			if run() != expected {
				return 0, false
			}
		}
		return count * worth, true
	}
}

func fibProbe(n uint64) probe {
	expected, next := uint64(0), uint64(1)
	for i := uint64(0); i < n; i++ {
		expected, next = next, expected+next
	}
	return repeated(next-1, expected, func() uint64 { return fib(n) })
}

type searchTree struct {
	children, value func(node uint64) uint64
	child           func(node, i uint64) uint64
}

var skynet = searchTree{
	children: func(node uint64) uint64 { return (node%8 + 7) / 8 * 10 },
	child:    func(node, i uint64) uint64 { return (node/8*10+i)*8 + node%8 - 1 },
	value:    func(node uint64) uint64 { return node / 8 },
}

var unbalanced = searchTree{
	children: func(node uint64) uint64 {
		if node>>32 == 0 {
			return node
		} else if node>>48 < 16220 {
			return 4
		}
		return 0
	},
	child: func(node, i uint64) uint64 { return scramble((node+i+1)*golden)*golden | 1<<32 },
	value: func(node uint64) uint64 { return node >> 48 },
}

func places(node uint64) uint64 { return node &^ (node>>16 | node>>32) & 0xffff }

var queens = searchTree{
	children: func(node uint64) uint64 { return uint64(bits.OnesCount64(places(node))) },
	child: func(node, i uint64) uint64 {
		left := places(node)
		for ; i > 0; i-- {
			left &= left - 1
		}
		queen := left & -left
		return (node&0xffff ^ queen) | (node>>16|queen)<<1&0xffff<<16 | (node>>32|queen)>>1<<32
	},
	value: func(node uint64) uint64 { return (node&0xffff - 1) >> 63 },
}

func (t *searchTree) plain(node uint64, nodes *uint64) (sum uint64) {
	*nodes++
	if t.children(node) == 0 {
		return t.value(node)
	}
	for i := t.children(node); i > 0; i-- {
		sum += t.plain(t.child(node, i-1), nodes)
	}
	return sum
}

func (t *searchTree) forked(node, begin, end uint64) uint64 {
	if end == 0 {
		return t.value(node)
	} else if end-begin == 1 {
		child := t.child(node, begin)
		return t.forked(child, 0, t.children(child))
	}
	middle := (begin + end) / 2
	var right half
	right.Add(1)
	go func() {
		right.sum = t.forked(node, middle, end)
		right.Done()
	}()
	left := t.forked(node, begin, middle)
	right.Wait()
	return left + right.sum
}

func (t *searchTree) probe(root uint64) probe {
	var nodes uint64
	expected := t.plain(root, &nodes)
	return repeated(nodes, expected, func() uint64 { return t.forked(root, 0, t.children(root)) })
}

func channelProbe(senders uint64) probe {
	items := make(chan uint64, 1024)
	return func(count uint64) (uint64, bool) {
		var sum uint64
		together(senders+1, func(party uint64) {
			for i := count; party > 0 && i > 0; i-- {
				items <- i
			}
			for i := senders * count; party == 0 && i > 0; i-- {
				sum += <-items
			}
		})
		return senders * count, sum == senders*count*(count+1)/2
	}
}

// takeProbe warms up, chooses a count that lasts about as long as was asked, and takes the sample.
func takeProbe(r *request) (object, error) {
	create, known := probes[r.Operation]
	if !known {
		return nil, fmt.Errorf("there is no probe '%s' here", r.Operation)
	}
	runtime.GOMAXPROCS(len(r.Cpus))
	if err := settle(r.Cpus); err != nil {
		return nil, err
	}
	run := create(r.Parameter)
	// The first runs also grow the heap and the pools of goroutines and stacks.
	for start := time.Now(); float64(time.Since(start)) < math.Min(20*r.DurationNs, 1e8); {
		run(1)
	}
	outlastMonitor()
	for count, warm := uint64(1), false; ; {
		start := time.Now()
		made, right := run(count)
		took := float64(time.Since(start))
		if !right {
			return nil, fmt.Errorf("%s gave a wrong result", r.Operation)
		} else if warm {
			return object{"value": took / float64(made), "count": made}, nil
		} else if warm = took >= r.DurationNs/8; warm {
			count = uint64(float64(count)*r.DurationNs/took) + 1
		} else {
			count *= 4
		}
	}
}
