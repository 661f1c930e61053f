// Spins in C that a goroutine has called, and then makes the collector work on its system stack.
package main

// #include <time.h>
// static volatile unsigned sink;
// __attribute__((noinline)) void spin_in_c(void) {
//	while (clock() < CLOCKS_PER_SEC / 4)
//		for (int i = 0; i < 100000; i++)
//			sink++;
// }
import "C"
import "runtime"

type link struct{ next *link }

//go:noinline
func callC() {
	C.spin_in_c()
}

func main() {
	callC()
	var list *link
	for i := 0; i < 500000; i++ {
		list = &link{list}
	}
	for i := 0; i < 20; i++ {
		runtime.GC()
	}
	runtime.KeepAlive(list)
}
