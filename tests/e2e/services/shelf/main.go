// A line service that answers a number with that item, and trusts the number.
package main

import (
	"bufio"
	"net"
	"strconv"
)

var items = []string{"apple", "pear"}

func serve(client net.Conn) {
	defer client.Close()
	for lines := bufio.NewScanner(client); lines.Scan(); {
		number, _ := strconv.Atoi(lines.Text())
		client.Write([]byte(items[number] + "\n"))
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:7000")
	for err == nil {
		var client net.Conn
		if client, err = listener.Accept(); err == nil {
			go serve(client)
		}
	}
	panic(err)
}
