package main

import "sync"

// A graph's two forms each return its digest.
type graph struct {
	serial, parallel func(*work) uint64
	segments         func(*work) uint64
}

func allTasks(w *work) uint64 { return w.length * w.tasks }

var graphs = map[string]graph{
	"fork-join": {serialForkJoin, forkJoin, allTasks},
	"pipeline":  {serialPipeline, pipeline, allTasks},
	"wavefront": {serialWavefront, wavefront, func(w *work) uint64 { return w.length }},
	"tree":      {serialTree, tree, allTasks},
}

// together runs fn(0..count-1) on a goroutine each, the caller's among them.
func together(count uint64, fn func(uint64)) {
	var others sync.WaitGroup
	others.Add(int(count - 1))
	for i := uint64(1); i < count; i++ {
		go func(i uint64) {
			fn(i)
			others.Done()
		}(i)
	}
	fn(0)
	others.Wait()
}

func (w *work) forkJoinTask(task, step, carry uint64) {
	state := &w.states[task].value
	*state = w.segment(task, step, *state+carry+task)
}

func (w *work) runSteps(runStep func(step, carry uint64)) (digest uint64) {
	carry := w.seed
	for step := uint64(0); step < w.length; step++ {
		runStep(step, carry)
		carry = w.states[step%w.tasks].value
	}
	for task := range w.states {
		digest += w.states[task].value
	}
	return digest
}

func serialForkJoin(w *work) uint64 {
	return w.runSteps(func(step, carry uint64) {
		for task := uint64(0); task < w.tasks; task++ {
			w.forkJoinTask(task, step, carry)
		}
	})
}

func forkJoin(w *work) uint64 {
	type job struct{ task, step, carry uint64 }
	jobs := make(chan job, w.tasks)
	defer close(jobs)
	var pending sync.WaitGroup
	for i := uint64(0); i < w.workers; i++ {
		go func() {
			for j := range jobs {
				w.forkJoinTask(j.task, j.step, j.carry)
				pending.Done()
			}
		}()
	}
	return w.runSteps(func(step, carry uint64) {
		pending.Add(int(w.tasks))
		for task := uint64(0); task < w.tasks; task++ {
			jobs <- job{task, step, carry}
		}
		pending.Wait()
	})
}

func serialPipeline(w *work) (value uint64) {
	for item := uint64(0); item < w.length; item++ {
		value = w.seed + item
		for stage := uint64(0); stage < w.tasks; stage++ {
			value = w.segment(stage, item, w.states[stage].value+value)
			w.states[stage].value = value
		}
	}
	return value
}

// As data, a lap of the pipeline has an item for each place of a stage: its buffer, and the one
// that it works on. The interpreter runs that for less than a goroutine per stage costs.
func (w *work) wirePipeline() {
	items := uint64(w.buffer) + 1
	count := w.tasks * items
	d := &dag{tasks: make([]dagTask, count), compute: (*work).pipelineTask}
	for task := uint64(0); task < count; task++ {
		stage := task % w.tasks
		d.tasks[task].column, d.tasks[task].step = stage, task/w.tasks
		if stage > 0 {
			d.connect(task, task-1)
		}
		if stage+1 < w.tasks {
			d.connect(task, task+1)
		}
		d.connect(task, (task+w.tasks)%count)
	}
	w.prepare(d, (w.length+items-1)/items)
}

func (w *work) pipelineTask(index uint32, lap uint64) {
	t := &w.dag.tasks[index]
	item := lap*uint64(w.buffer+1) + t.step
	input, state := w.seed+item, &w.states[t.column].value
	if t.column > 0 {
		input = w.cells[index-1].output
	}
	if item < w.length {
		*state = w.segment(t.column, item, *state+input)
		w.cells[index].output = *state
	}
}

func pipeline(w *work) uint64 {
	parallelDag(w)
	return w.states[w.tasks-1].value
}

func serialWavefront(w *work) (carried uint64) {
	for i := uint64(0); i < w.length; i++ {
		carried = w.tail(i, w.head(i%w.tasks, i), carried)
	}
	return carried
}

// Each worker takes the next iteration, and leaves its head for whoever finds that its turn has
// come. Nobody waits for a slow neighbour until all lanes are in flight.
func wavefront(w *work) (carried uint64) {
	var lock sync.Mutex
	room := sync.NewCond(&lock)
	lanes := make([]struct {
		head  uint64
		ready bool
	}, w.tasks)
	var started, ended uint64
	together(w.workers, func(uint64) {
		lock.Lock()
		defer lock.Unlock()
		for started < w.length {
			if started-ended == w.tasks {
				room.Wait()
				continue
			}
			i := started
			started++
			lock.Unlock()
			head := w.head(i%w.tasks, i)
			lock.Lock()
			lanes[i%w.tasks].head, lanes[i%w.tasks].ready = head, true
			for ; lanes[ended%w.tasks].ready; ended++ {
				lanes[ended%w.tasks].ready = false
				carried = w.tail(ended, lanes[ended%w.tasks].head, carried)
			}
			room.Broadcast()
		}
	})
	return carried
}

func serialTree(w *work) uint64 {
	carry := w.seed
	for repeat := uint64(0); repeat < w.length; repeat++ {
		var sum uint64
		for leaf := uint64(0); leaf < w.tasks; leaf++ {
			sum += w.segment(leaf, repeat, carry+leaf)
		}
		carry = sum
	}
	return carry
}

func (w *work) sum(repeat, carry, begin, end uint64) uint64 {
	if end-begin == 1 {
		return w.segment(begin, repeat, carry+begin)
	}
	middle := begin + (end-begin)/2
	var right struct {
		sync.WaitGroup
		sum uint64
	}
	right.Add(1)
	go func() {
		right.sum = w.sum(repeat, carry, middle, end)
		right.Done()
	}()
	left := w.sum(repeat, carry, begin, middle)
	right.Wait()
	return left + right.sum
}

func tree(w *work) uint64 {
	carry := w.seed
	for repeat := uint64(0); repeat < w.length; repeat++ {
		carry = w.sum(repeat, carry, 0, w.tasks)
	}
	return carry
}
