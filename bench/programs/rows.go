// What Go runs: JSON and sorting in goroutines, with the garbage that they make.
package main

import (
	"encoding/json"
	"fmt"
	"sort"
)

type row struct {
	N    int
	Text string
}

func work(done chan<- bool) {
	rows := make([]row, 2000)
	for n := range rows {
		rows[n] = row{n, fmt.Sprintf("profile %x", n*104729)}
	}
	text, err := json.Marshal(rows)
	if err != nil || json.Unmarshal(text, &rows) != nil {
		panic("the rows did not survive")
	}
	sort.Slice(rows, func(a, b int) bool { return rows[a].Text < rows[b].Text })
	done <- true
}

func main() {
	done := make(chan bool)
	for round := 0; round < 150; round++ {
		for i := 0; i < 4; i++ {
			go work(done)
		}
		for i := 0; i < 4; i++ {
			<-done
		}
	}
}
