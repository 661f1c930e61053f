// Spins in a goroutine, whose stack starts with a return address that follows no call.
package main

var sink uint32

//go:noinline
func spin() {
	for i := uint32(0); i < 200000000; i++ {
		sink = sink*2654435761 + i
	}
}

func main() {
	spin()
}
