package process

import "net"

// ReservePort returns a free loopback port for a child to listen on.
//
// Between this call and the child's bind, the kernel could hand the port to someone else, such as
// a second run. So the port is left in TIME_WAIT: for a minute it is given to no one who asks for
// any port, while a server that names it (with SO_REUSEADDR, as Go's do) still gets it.
func ReservePort() (int, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	client, err := net.Dial("tcp4", listener.Addr().String())
	if err != nil {
		return 0, err
	}
	defer client.Close()
	server, err := listener.Accept()
	if err != nil {
		return 0, err
	}
	// The side that closes first is the one that waits.
	return listener.Addr().(*net.TCPAddr).Port, server.Close()
}
