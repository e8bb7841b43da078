// Goroutines whose stacks grow, and so move, while they are inside a probed function.
package main

import (
	"fmt"
	"runtime"
	"sync"
)

//go:noinline
func grow(name string, depth int) int {
	var room [256]int
	room[depth] = len(name)
	runtime.Gosched()
	if depth == 0 {
		runtime.GC()
		return 0
	}
	return grow(name, depth-1) + room[depth]
}

func main() {
	var group sync.WaitGroup
	var sums [4]int
	for index := range sums {
		group.Add(1)
		go func(index int) {
			sums[index] = grow("teapot"[:3], 49)
			group.Done()
		}(index)
	}
	group.Wait()
	fmt.Println(sums)
}
