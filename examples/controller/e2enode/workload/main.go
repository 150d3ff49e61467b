//go:build linux

// Workload uses known amounts of CPU and memory. Without flags it only waits,
// and so serves as the pause image too.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	cpu := flag.Int64("cpu", 0, "millicores to use; POST /cpu/N changes it")
	memory := flag.Int("memory", 0, "MiB to hold; POST /grow/N adds to it")
	startCPU := flag.Duration("start-cpu", 0, "CPU time to spend before becoming ready")
	startMemory := flag.Int("start-memory", 0, "MiB to hold while starting")
	startFor := flag.Duration("start-for", 0, "how long to wait before becoming ready")
	runFor := flag.Duration("run-for", 0, "when to exit (default never)")
	flag.Parse()

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	if flag.NFlag() > 0 {
		go func() {
			if os.Getenv("ONE_CPU") != "" {
				keepToOneCPU()
			}
			scratch := hold(*startMemory)
			spinUntil(*startCPU)
			time.Sleep(*startFor)
			check(syscall.Munmap(scratch))
			hold(*memory)
			if *runFor > 0 {
				time.AfterFunc(*runFor, func() { os.Exit(0) })
			}
			serve(*cpu)
		}()
	}
	<-stop
}

// serve listens, which is the sign of being ready, and uses CPU at a steady rate.
// POST /write/N puts N MiB in /volume, and POST /exit/N exits with that code.
// GET /cpu gives the CPU time so far, and a clock, in seconds.
func serve(initial int64) {
	var millicores atomic.Int64
	millicores.Store(initial)
	handle("/cpu", func(n int) { millicores.Store(int64(n)) })
	handle("/grow", func(n int) { hold(n) })
	handle("/write", func(n int) { check(os.WriteFile("/volume/file", hold(n), 0o600)) })
	handle("/exit", os.Exit)
	start := time.Now()
	http.HandleFunc("GET /cpu", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, cpuTime().Seconds(), time.Since(start).Seconds())
	})
	go func() { check(http.ListenAndServe(":8080", nil)) }()

	const period = 250 * time.Millisecond
	due := cpuTime()
	for range time.Tick(period) {
		due += period * time.Duration(millicores.Load()) / 1000
		spinUntil(due)
	}
}

// keepToOneCPU lets one pod saturate a node. A kubelet does not start under a narrower cpuset.
func keepToOneCPU() {
	runtime.LockOSThread()
	var allowed, one unix.CPUSet
	check(unix.SchedGetaffinity(0, &allowed))
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	check(unix.SchedSetaffinity(0, &one))
}

func handle(path string, apply func(int)) {
	http.HandleFunc("POST "+path+"/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, err := strconv.Atoi(r.PathValue("n"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		apply(n)
	})
}

// hold takes memory outside Go's heap, so that no collector changes the amount.
func hold(mebibytes int) []byte {
	memory, err := syscall.Mmap(-1, 0, mebibytes<<20+1, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	check(err)
	for i := 0; i < len(memory); i += os.Getpagesize() {
		memory[i] = 1
	}
	return memory
}

func spinUntil(total time.Duration) {
	for cpuTime() < total {
		continue
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
