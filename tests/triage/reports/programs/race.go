package main

var hits int

func record(done chan bool) {
	hits++
	done <- true
}

func main() {
	done := make(chan bool)
	go record(done)
	hits = 2
	<-done
}
