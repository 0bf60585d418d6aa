package httpapi

import (
	"container/list"
	"net"
	"net/http"
	"sync"
)

// connections bounds how many are open. Past the limit a new one takes the place
// of an old one: refusing it instead would let idle clients lock others out.
type connections struct {
	limit int

	mu     sync.Mutex
	places map[net.Conn]*list.Element
	// Each list starts with the connection that has been in it longest. One that
	// has not sent all of a request's headers counts as idle.
	idle, active list.List
}

func (cs *connections) track(conn net.Conn, state http.ConnState) {
	if counted, ok := conn.(*headerConn); ok {
		counted.enter(state)
	}
	if surplus := cs.move(conn, state); surplus != nil {
		_ = surplus.Close()
	}
}

func (cs *connections) move(conn net.Conn, state http.ConnState) (surplus net.Conn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	place, known := cs.places[conn]
	if known {
		// A list ignores an element that is not its own.
		cs.idle.Remove(place)
		cs.active.Remove(place)
	} else if state != http.StateNew {
		return nil // closed as surplus
	}
	switch state {
	case http.StateNew, http.StateIdle:
		cs.places[conn] = cs.idle.PushBack(conn)
	case http.StateActive:
		cs.places[conn] = cs.active.PushBack(conn)
	default:
		delete(cs.places, conn)
	}
	if len(cs.places) <= cs.limit {
		return nil
	}
	// A tenth is left idle, or new connections would close each other before they could send a request.
	from := &cs.idle
	if cs.idle.Len() <= 1+cs.limit/10 {
		from = &cs.active
	}
	surplus, _ = from.Remove(from.Front()).(net.Conn)
	delete(cs.places, surplus)
	return surplus
}
