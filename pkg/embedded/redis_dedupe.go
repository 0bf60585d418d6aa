package embedded

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"strconv"
	"sync"

	"github.com/alicebob/miniredis/v2/server"
)

const (
	// A generation holds about 250,000 entries, and its index adds about 10 MB.
	generationBytes = 16 << 20

	// An entry is its expiry, the lengths of key and value, the key and the value.
	entryHeaderBytes = 8 + 2 + 2
)

func isDedupeKey(key []byte) bool {
	return bytes.HasPrefix(key, []byte("aep:seen:")) || bytes.HasPrefix(key, []byte("aep:ack:"))
}

// dedupeTable holds the expiring dedupe keys. Writes append to the young generation;
// when that is full the old one is forgotten whole, which caps memory and evicts
// the oldest first. Forgetting early is safe, as Postgres decides what is a
// duplicate. Nothing here has a pointer for the garbage collector to follow.
type dedupeTable struct {
	mu         sync.Mutex
	seed       maphash.Seed
	young, old dedupeGeneration
}

type dedupeGeneration struct {
	index   map[uint64]uint32 // a key's hash to its latest entry
	entries []byte
}

func newDedupeTable() *dedupeTable {
	d := &dedupeTable{seed: maphash.MakeSeed()}
	d.flush()
	return d
}

func (d *dedupeTable) flush() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.young = dedupeGeneration{index: map[uint64]uint32{}}
	d.old = dedupeGeneration{index: map[uint64]uint32{}}
}

// get returns a value that is valid until the next put, and its expiry, which
// is 0 if there is no live entry.
func (d *dedupeTable) get(key []byte, now int64) (value []byte, expiry int64) {
	hash := maphash.Bytes(d.seed, key)
	generation := &d.young
	at, ok := generation.index[hash]
	if !ok {
		generation = &d.old
		at, ok = generation.index[hash]
		if !ok {
			return nil, 0
		}
	}
	entry := generation.entries[at:]
	expiry = int64(binary.LittleEndian.Uint64(entry))
	keyEnd := entryHeaderBytes + int(binary.LittleEndian.Uint16(entry[8:]))
	if expiry <= now || !bytes.Equal(entry[entryHeaderBytes:keyEnd], key) {
		return nil, 0
	}
	return entry[keyEnd:][:binary.LittleEndian.Uint16(entry[10:])], expiry
}

func (d *dedupeTable) put(key, value []byte, expiry int64) {
	if len(d.young.entries)+entryHeaderBytes+len(key)+len(value) > generationBytes {
		clear(d.old.index)
		d.old.entries = d.old.entries[:0]
		d.young, d.old = d.old, d.young
	}
	entries := d.young.entries
	d.young.index[maphash.Bytes(d.seed, key)] = uint32(len(entries))
	entries = binary.LittleEndian.AppendUint64(entries, uint64(expiry))
	entries = binary.LittleEndian.AppendUint16(entries, uint16(len(key)))
	entries = binary.LittleEndian.AppendUint16(entries, uint16(len(value)))
	d.young.entries = append(append(entries, key...), value...)
}

// answer runs a command whose keys are dedupe keys and whose name is in lower case.
func (d *dedupeTable) answer(peer *server.Peer, args [][]byte, now int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	name, keys := args[0], args[1:]
	switch string(name) {
	case "set":
		d.set(peer, keys, now)
	case "get":
		value, expiry := d.get(keys[0], now)
		writeEntry(peer, value, expiry)
	case "mget":
		peer.WriteLen(len(keys))
		for _, key := range keys {
			value, expiry := d.get(key, now)
			writeEntry(peer, value, expiry)
		}
	case "del", "exists":
		found := 0
		for _, key := range keys {
			if _, expiry := d.get(key, now); expiry != 0 {
				found++
				if string(name) == "del" {
					d.put(key, nil, 0)
				}
			}
		}
		peer.WriteInt(found)
	case "pttl":
		if _, expiry := d.get(keys[0], now); expiry != 0 {
			peer.WriteInt64(expiry - now)
		} else {
			peer.WriteInt(-2)
		}
	default:
		peer.WriteError("ERR the embedded Redis takes only SET, GET, MGET, DEL, EXISTS and PTTL on dedupe marks")
	}
}

// set runs SET key value [NX] [GET] PX milliseconds, or the same with EX seconds.
func (d *dedupeTable) set(peer *server.Peer, args [][]byte, now int64) {
	var onlyNew, wantOld, unknown bool
	var ttl int64
	for i := 2; i < len(args); i++ {
		switch option := lower(args[i]); {
		case string(option) == "nx":
			onlyNew = true
		case string(option) == "get":
			wantOld = true
		case (string(option) == "px" || string(option) == "ex") && i+1 < len(args):
			i++
			ttl, _ = strconv.ParseInt(string(args[i]), 10, 48) // 0, and so refused, if no number
			if string(option) == "ex" {
				ttl *= 1000
			}
		default:
			unknown = true
		}
	}
	if unknown || ttl <= 0 || len(args[0])+len(args[1]) > math.MaxUint16 {
		peer.WriteError("ERR the embedded Redis sets a dedupe mark only by SET key value [NX] [GET] PX|EX ttl, up to 64 KB")
		return
	}

	key, value := args[0], args[1]
	old, expiry := d.get(key, now)
	refused := onlyNew && expiry != 0
	switch {
	case wantOld:
		writeEntry(peer, old, expiry)
	case refused:
		writeEntry(peer, nil, 0)
	default:
		peer.WriteRaw("+OK\r\n")
	}
	if !refused {
		d.put(key, value, now+ttl)
	}
}

func writeEntry(peer *server.Peer, value []byte, expiry int64) {
	if expiry == 0 {
		peer.WriteNull()
		return
	}
	peer.WriteBulk(string(value))
}
