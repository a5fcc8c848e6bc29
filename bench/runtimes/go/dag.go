package main

// The interpreter of graphs that come as data: docs/extending.md has their format.

import (
	"encoding/binary"
	"errors"
	"math"
	"os"
	"sync"
	"sync/atomic"
)

type dagTask struct {
	weight          float64
	column, step    uint64
	inputs, outputs []uint32
}

type dag struct {
	tasks    []dagTask
	segments uint64
	// compute sets the output of a task.
	compute func(w *work, index uint32, lap uint64)
}

func (d *dag) connect(from, to uint64) {
	d.tasks[from].outputs = append(d.tasks[from].outputs, uint32(to))
	d.tasks[to].inputs = append(d.tasks[to].inputs, uint32(from))
}

// cell is all that changes of a task, in one cache line.
type cell struct {
	output, lap uint64
	missing     int64
	_           [lineWords - 3]uint64
}

func readDag(path string) (*dag, error) {
	data, err := os.ReadFile(path)
	if err != nil || len(data) < 12 {
		return nil, errors.New("bad request: 'graph' must name a graph")
	}
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	d := &dag{make([]dagTask, words[0]), uint64(words[1]), (*work).dagTask}
	columns, words := uint64(words[2]), words[3:]
	for i := range d.tasks {
		t := &d.tasks[i]
		t.weight = float64(math.Float32frombits(words[0]))
		if columns > 0 {
			t.column = uint64(i) % columns
		}
		for _, input := range words[2 : 2+words[1]] {
			d.connect(uint64(input), uint64(i))
		}
		words = words[2+words[1]:]
	}
	return d, nil
}

// prepare arms the counters for the first lap.
func (w *work) prepare(d *dag, laps uint64) {
	w.dag, w.laps = d, laps
	w.cells = make([]cell, len(d.tasks))
	for i, t := range d.tasks {
		for _, input := range t.inputs {
			if int(input) < i {
				w.cells[i].missing++
			}
		}
		if w.cells[i].missing == 0 {
			w.sources = append(w.sources, uint32(i))
		}
	}
}

func (w *work) dagTask(index uint32, lap uint64) {
	t := &w.dag.tasks[index]
	value := w.seed + uint64(index)
	for _, input := range t.inputs {
		value += w.cells[input].output
	}
	if w.memory != nil {
		touch(w.memory[t.column])
	}
	size := int64(t.weight * float64(int64(w.size(lap*uint64(len(w.cells))+uint64(index), 0))))
	w.cells[index].output = scramble(kernel(value, uint64(size)+w.added))
}

func (w *work) dagDigest() (digest uint64) {
	for i := range w.cells {
		digest += w.cells[i].output
	}
	return digest
}

func serialDag(w *work) uint64 {
	for lap := uint64(0); lap < w.length; lap++ {
		for index := range w.cells {
			w.dagTask(uint32(index), lap)
		}
	}
	return w.dagDigest()
}

// follow runs a task, goes on with one that it releases, and starts goroutines for the others.
func (w *work) follow(index uint32, running *sync.WaitGroup) {
	for more := true; more; {
		own, c, t := index, &w.cells[index], &w.dag.tasks[index]
		lap := c.lap
		c.lap, c.missing, more = lap+1, int64(len(t.inputs)), false
		w.dag.compute(w, own, lap)
		for _, next := range t.outputs {
			missing := &w.cells[next].missing
			if next <= own && lap+1 == w.laps ||
				atomic.LoadInt64(missing) != 1 && atomic.AddInt64(missing, -1) != 0 {
				continue
			}
			if more {
				running.Add(1)
				go w.follow(index, running)
			}
			index, more = next, true
		}
	}
	running.Done()
}

func parallelDag(w *work) uint64 {
	var running sync.WaitGroup
	running.Add(len(w.sources))
	for _, source := range w.sources {
		go w.follow(source, &running)
	}
	running.Wait()
	return w.dagDigest()
}

var dagGraph = graph{serialDag, parallelDag, func(w *work) uint64 { return w.length * w.dag.segments }}
