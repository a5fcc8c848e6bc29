package main

// A port of scenarios/kernel.c and scenarios/work.c.

const (
	multiplier = 6364136223846793005
	increment  = 1442695040888963407
	golden     = 0x9e3779b97f4a7c15
	lineWords  = 8
)

//go:noinline
func kernel(value, iterations uint64) uint64 {
	fence()
	for ; iterations > 0; iterations-- {
		value = value*multiplier + increment
	}
	fence()
	return value
}

func scramble(value uint64) uint64 {
	return value ^ value>>32
}

// loneValue has a cache line to itself.
type loneValue struct {
	value uint64
	_     [lineWords - 1]uint64
}

// work is constant while a graph runs.
type work struct {
	seed, length, tasks uint64
	iterations, added   uint64
	workers             uint64
	buffer              int
	uneven              bool
	sizes               []uint64
	memory              [][]uint64
	states              []loneValue
	dag                 *dag
	laps                uint64
	cells               []cell
	sources             []uint32
}

func newWork(r *request, seed, length uint64) *work {
	w := &work{
		seed: seed, length: length, tasks: r.Shape.Width * r.Cores,
		iterations: r.Iterations, added: r.AddedIterations,
		workers: uint64(r.Workers), buffer: r.Shape.Buffer,
		uneven: r.Shape.Imbalance > 1, sizes: r.Sizes,
	}
	w.states = make([]loneValue, w.tasks)
	if lines := (r.Shape.WorkingSet + 63) / 64; lines > 0 {
		w.memory = make([][]uint64, w.tasks)
		for task := range w.memory {
			w.memory[task] = make([]uint64, lines*lineWords)
			touch(w.memory[task])
		}
	}
	if r.dag != nil {
		w.prepare(r.dag, length)
	} else if r.Scenario == "pipeline" {
		w.wirePipeline()
	}
	return w
}

//go:noinline
func touch(memory []uint64) {
	for i := 0; i < len(memory); i += lineWords {
		memory[i]++
	}
}

func (w *work) size(task, step uint64) uint64 {
	if !w.uneven {
		return w.iterations
	}
	return w.sizes[scramble((w.seed+step*w.tasks+task)*golden)*golden>>56]
}

func (w *work) segment(task, step, input uint64) uint64 {
	if w.memory != nil {
		touch(w.memory[task])
	}
	return scramble(kernel(input, w.size(task, step)+w.added))
}

// head and tail are the two parts of a wavefront's iteration.
func (w *work) head(lane, iteration uint64) uint64 {
	if w.memory != nil {
		touch(w.memory[lane])
	}
	size := w.size(0, iteration)
	return kernel(w.seed+iteration, size-size/w.tasks+w.added)
}

func (w *work) tail(iteration, head, carried uint64) uint64 {
	return scramble(kernel(head+carried, w.size(0, iteration)/w.tasks))
}
