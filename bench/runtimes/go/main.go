// The Go peer: a runner that shares no code with the harness, only the protocol of
// docs/extending.md.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sort"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

const protocol = 1

type object = map[string]any

type request struct {
	Protocol int
	Describe bool
	Scenario string
	Executor string
	Workers  int
	Cores    uint64
	Cpus     []uint
	Shape    struct {
		Width      uint64
		Buffer     int
		Imbalance  float64
		WorkingSet uint64 `json:"working_set"`
	}
	Length          uint64
	WarmupLength    uint64 `json:"warmup_length"`
	Iterations      uint64
	AddedIterations uint64 `json:"added_iterations"`
	Sizes           []uint64
	Seed            string
	Graph           string
	dag             *dag
	Operation       string
	Parameter       uint64
	DurationNs      float64 `json:"duration_ns"`
}

func describe() object {
	var names []string
	for name := range graphs {
		names = append(names, name)
	}
	sort.Strings(names)
	var described []object
	for operation := range probes {
		described = append(described, object{"operation": operation, "implementation": "go"})
	}
	return object{"protocol": protocol, "probes": described, "executors": []object{{
		"name":       "go",
		"about":      "goroutines and channels",
		"version":    runtime.Version(),
		"fibers":     true,
		"own_serial": true,
		"graphs":     true,
		"scenarios":  names,
	}}}
}

type cpuMask [64]uint64

func (mask *cpuMask) call(number uintptr, thread int) syscall.Errno {
	_, _, errno := syscall.RawSyscall(number, uintptr(thread), unsafe.Sizeof(*mask),
		uintptr(unsafe.Pointer(mask)))
	return errno
}

// confine binds every thread to the CPUs, which new threads then inherit. It returns
// how many threads there are, and how many of them were not so bound already.
func confine(cpus []uint) (threads, strays int, err error) {
	var wanted cpuMask
	for _, cpu := range cpus {
		if cpu/64 >= uint(len(wanted)) {
			return 0, 0, fmt.Errorf("there is no CPU %d", cpu)
		}
		wanted[cpu/64] |= 1 << (cpu % 64)
	}
	entries, err := os.ReadDir("/proc/self/task")
	for _, entry := range entries {
		thread, _ := strconv.Atoi(entry.Name())
		var own cpuMask
		if len(cpus) > 0 && own.call(syscall.SYS_SCHED_GETAFFINITY, thread) == 0 && own != wanted {
			strays++
			wanted.call(syscall.SYS_SCHED_SETAFFINITY, thread)
		}
	}
	return len(entries), strays, err
}

// settle goes round again for threads that were started meanwhile.
func settle(cpus []uint) error {
	for attempt := 0; attempt < 10; attempt++ {
		if _, strays, err := confine(cpus); err != nil || strays == 0 {
			return err
		}
	}
	return errors.New("this process cannot be bound to the CPUs that were asked for")
}

func usage() (cpuNs, voluntary, involuntary int64) {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u)
	return u.Utime.Nano() + u.Stime.Nano(), int64(u.Nvcsw), int64(u.Nivcsw)
}

// The runtime's monitor thread wakes every 20 µs in a young process, and backs off to
// 10 ms while the program computes. A sample should see that steady state.
func outlastMonitor() {
	for start := time.Now(); time.Since(start) < 15*time.Millisecond; {
		kernel(0, 10000)
	}
}

func measure(r *request, seed uint64, g graph, run func(*work) uint64) (object, error) {
	runtime.GOMAXPROCS(r.Workers)
	if err := settle(r.Cpus); err != nil {
		return nil, err
	}
	timed := newWork(r, seed, r.Length)
	outlastMonitor()
	if r.WarmupLength > 0 {
		run(newWork(r, seed, r.WarmupLength))
	}

	cpuBefore, voluntaryBefore, involuntaryBefore := usage()
	start := time.Now()
	digest := run(timed)
	wall := time.Since(start)
	cpu, voluntary, involuntary := usage()

	threads, strays, err := confine(r.Cpus)
	if err == nil && strays > 0 {
		err = errors.New("go did not stay on its CPUs")
	}
	return object{
		"wall_ns":              wall.Nanoseconds(),
		"segments":             g.segments(timed),
		"digest":               fmt.Sprintf("%016x", digest),
		"cpu_ns":               cpu - cpuBefore,
		"voluntary_switches":   voluntary - voluntaryBefore,
		"involuntary_switches": involuntary - involuntaryBefore,
		"threads":              threads,
	}, err
}

func answer() (object, error) {
	var r request
	if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
		return nil, fmt.Errorf("standard input must hold a JSON request: %w", err)
	}
	if r.Protocol != protocol {
		return nil, fmt.Errorf("this runner speaks protocol %d only", protocol)
	}
	if r.Describe {
		return describe(), nil
	}
	if r.Operation != "" {
		return takeProbe(&r)
	}
	g, known := graphs[r.Scenario]
	if r.Graph != "" {
		var err error
		if r.dag, err = readDag(r.Graph); err != nil {
			return nil, err
		}
		g = dagGraph
	} else if !known {
		return nil, fmt.Errorf("go cannot run '%s'", r.Scenario)
	}
	seed, err := strconv.ParseUint(r.Seed, 16, 64)
	if err != nil || r.Workers < 1 || r.Cores*r.Shape.Width < 1 || len(r.Sizes) != 256 {
		return nil, errors.New("bad request: it needs seed, workers, cores, shape and sizes")
	}
	if r.Executor != "serial" {
		return measure(&r, seed, g, g.parallel)
	}
	r.Workers = 1
	if len(r.Cpus) > 1 {
		r.Cpus = r.Cpus[:1]
	}
	return measure(&r, seed, g, g.serial)
}

func main() {
	// With so little live data, the default would collect after every 4 MB.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(1600)
	}
	reply, err := answer()
	if err != nil {
		reply = object{"error": err.Error()}
	}
	if json.NewEncoder(os.Stdout).Encode(reply) != nil || err != nil {
		os.Exit(1)
	}
}
