// Commits the fault that its argument names.
package main

import "os"

type account struct{ balance int }

//go:noinline
func (a *account) deposit(amount int) { a.balance += amount }

func main() {
	numbers := []int{1, 2, 3}
	accounts := map[string]*account{}
	switch name := os.Args[1]; name {
	case "index":
		println(numbers[len(name)])
	case "nil":
		accounts[name].deposit(1)
	case "divide":
		println(numbers[0] / len(accounts))
	case "deadlock":
		<-make(chan int)
	case "custom":
		panic("no account named " + name)
	}
}
