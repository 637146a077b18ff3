// Two goroutines count words. STEPS sets the work.
package main

import (
	"fmt"
	"strconv"
	"sync"
)

const steps = STEPS

func count(seed int) int {
	seen := map[string]int{}
	for n := 0; n < steps; n++ {
		seed = (seed*1103515245 + 12345) % 2147483647
		seen[strconv.Itoa(seed%5000)]++
	}
	return len(seen)
}

func main() {
	var group sync.WaitGroup
	found := make([]int, 2)
	for at := range found {
		group.Add(1)
		go func(at int) {
			defer group.Done()
			found[at] = count(at + 1)
		}(at)
	}
	group.Wait()
	fmt.Println(found)
}
