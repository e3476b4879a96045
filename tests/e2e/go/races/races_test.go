// Each bug here is rare, and most have a twin, named ...Fixed, that is correct.
package races

import (
	"bytes"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func together(work ...func()) {
	var group sync.WaitGroup
	for _, one := range work {
		group.Go(one)
	}
	group.Wait()
}

func withdrawTwice(t *testing.T, dropsLock bool) {
	var lock sync.Mutex
	balance := 100
	withdraw := func() {
		lock.Lock()
		defer lock.Unlock()
		enough := balance >= 70
		if dropsLock {
			lock.Unlock()
			lock.Lock()
		}
		if enough {
			balance -= 70
		}
	}
	together(withdraw, withdraw)
	if balance < 0 {
		t.Fatalf("overdrawn: %d", balance)
	}
}

func TestRelock(t *testing.T)      { withdrawTwice(t, true) }
func TestRelockFixed(t *testing.T) { withdrawTwice(t, false) }

// The backlog overflows if the same case wins 21 times in a row: one run in a million.
func drain(t *testing.T, holdsBack bool) {
	const room = 20
	jobs, flushes := make(chan int, 24), make(chan int, 24)
	for i := range cap(jobs) {
		jobs <- i
		flushes <- i
	}
	backlog := 0
	for range cap(jobs) {
		source := jobs
		if holdsBack && backlog == room {
			source = nil
		}
		select {
		case <-source:
			backlog++
		case <-flushes:
			backlog = 0
		}
		if backlog > room {
			t.Fatal("the backlog overflowed")
		}
	}
}

func TestSelectRun(t *testing.T)      { drain(t, false) }
func TestSelectRunFixed(t *testing.T) { drain(t, true) }

func TestAtomics(t *testing.T) {
	var claimed atomic.Bool
	var owners int32
	claim := func() {
		if !claimed.Load() {
			claimed.Store(true)
			atomic.AddInt32(&owners, 1)
		}
	}
	together(claim, claim)
	if owners != 1 {
		t.Fatal("claimed twice")
	}
}

func TestLostUpdate(t *testing.T) {
	count := 0
	add := func() { count++ }
	together(add, add)
	if count != 2 {
		t.Fatal("an update was lost")
	}
}

// Only the race detector sees this, and only if the reader comes between the writer's two halves.
func TestHiddenRace(t *testing.T) {
	var lock sync.Mutex
	isOpen, value := false, 0
	setOpen := func(open bool) {
		lock.Lock()
		defer lock.Unlock()
		isOpen = open
	}
	together(func() {
		setOpen(true)
		value++
		setOpen(false)
	}, func() {
		lock.Lock()
		open := isOpen
		lock.Unlock()
		if open {
			value++
		}
	})
}

var names = func() (names []string) {
	for name := range map[string]bool{"a": true, "b": true, "c": true, "d": true} {
		names = append(names, name)
	}
	return
}()

func TestMapOrder(t *testing.T) {
	if strings.Join(names, "") == "cdab" {
		t.Fatal("out of order")
	}
}

func TestLockOrder(t *testing.T) {
	var first, second sync.Mutex
	// This keeps Go itself from noticing, and the garbage collector too.
	go func() {
		for range time.Tick(5 * time.Second) {
			runtime.KeepAlive(&first)
		}
	}()
	together(func() {
		first.Lock()
		defer first.Unlock()
		second.Lock() // Waits for the second.
		defer second.Unlock()
	}, func() {
		second.Lock()
		defer second.Unlock()
		first.Lock()
		defer first.Unlock()
	})
}

func stopWorker(signals func(stop chan bool)) {
	stop, started := make(chan bool), make(chan bool, 1)
	go func() {
		started <- true
		<-stop
	}()
	<-started
	signals(stop)
}

// The test passes, and leaves its worker behind if that was not yet listening.
func TestMissedStop(t *testing.T) {
	stopWorker(func(stop chan bool) {
		select {
		case stop <- true:
		default:
		}
	})
}

// So does this one, every time, but no schedule could have spared it that.
func TestMissedStopFixed(t *testing.T) {
	stopWorker(func(stop chan bool) { close(stop) })
	jobs, results := make(chan int), make(chan int)
	go func() {
		for job := range jobs {
			results <- job
		}
	}()
	jobs <- 1
	<-results
}

func TestForgottenTimerFixed(t *testing.T) {
	go func() { time.Sleep(2 * time.Second) }()
	time.AfterFunc(time.Second, func() { panic("the program would have exited by now") })
}

func FuzzRecord(f *testing.F) {
	f.Add(uint16(1), []byte("added"))
	f.Fuzz(func(t *testing.T, kind uint16, body []byte) {
		if kind == 0x4d2 && bytes.HasPrefix(body, []byte("REC:")) {
			t.Fatal("a bad record")
		}
	})
}
