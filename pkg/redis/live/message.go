// Package live carries news from the pods that make it to the clients that
// watch: stored events from consumers, and rejections from ingest.
//
// It goes by Redis pub/sub, which can drop a message. So batches are numbered
// when they are stored, and a subscriber that misses one is told of the gap.
package live

import (
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/crypto/cryptobyte"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// Message is a stored batch of one tenant's events, or a run of its rejections.
type Message struct {
	store.Appended
	Rejections []Rejection
	size       int
}

// Rejection announces an event that was refused.
type Rejection struct {
	Reason string
	// Total is how many rejections the tenant's log then held.
	Total int
}

// On the wire a message is its kind, and then big-endian numbers:
//
//	events      partition (4 bytes), batch number (8), then each record after its length (4)
//	rejections  for each, the total (4 bytes), then the reason after its length (4)
//	copy        the tenant after its length (2), then a message of another kind
//
// A new layout takes a new kind. Pods that do not know it report a gap.
const (
	kindEvents     = 1
	kindRejections = 2
	kindCopy       = 3
)

func encodeEvents(batch store.Appended) []byte {
	size := 1 + 4 + 8
	for _, r := range batch.Records {
		size += 4 + r.Size()
	}
	data := append(make([]byte, 0, size), kindEvents)
	data = binary.BigEndian.AppendUint32(data, uint32(batch.Partition))
	data = binary.BigEndian.AppendUint64(data, uint64(batch.Number))
	for _, r := range batch.Records {
		start := len(data)
		data = r.Append(append(data, 0, 0, 0, 0))
		binary.BigEndian.PutUint32(data[start:], uint32(len(data)-start-4))
	}
	return data
}

func encodeRejections(rejections []Rejection) []byte {
	data := []byte{kindRejections}
	for _, rejection := range rejections {
		data = binary.BigEndian.AppendUint32(data, uint32(rejection.Total))
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(rejection.Reason))), rejection.Reason...)
	}
	return data
}

// encodeCopy is for the channel of all tenants, whose name does not say whose a message is.
func encodeCopy(tenant string, message []byte) []byte {
	return slices.Concat(binary.BigEndian.AppendUint16([]byte{kindCopy}, uint16(len(tenant))), []byte(tenant), message)
}

var errUnreadable = errors.New("unreadable live message")

// decode reads a message from the channel of a tenant, or of record.AllTenants.
func decode(tenant string, data []byte) (*Message, error) {
	if tenant != record.AllTenants {
		return decodeOwn(tenant, data)
	}
	in := cryptobyte.String(data)
	var kind uint8
	var owner cryptobyte.String
	if !in.ReadUint8(&kind) || kind != kindCopy || !in.ReadUint16LengthPrefixed(&owner) {
		return nil, errUnreadable
	}
	return decodeOwn(string(owner), in)
}

func decodeOwn(tenant string, data []byte) (*Message, error) {
	m := &Message{size: len(data)}
	m.Tenant = tenant
	in := cryptobyte.String(data)
	var kind uint8
	var partition, total uint32
	var number uint64
	if !in.ReadUint8(&kind) || kind != kindRejections && (kind != kindEvents || !in.ReadUint32(&partition) || !in.ReadUint64(&number)) {
		return nil, errUnreadable
	}
	m.Partition, m.Number = int32(partition), int64(number)
	for !in.Empty() {
		var item []byte
		var length uint32
		readItem := func() bool { return in.ReadUint32(&length) && in.ReadBytes(&item, int(length)) }
		switch r := new(record.Record); {
		case kind == kindEvents && readItem() && r.Decode(item) == nil:
			m.Records = append(m.Records, r)
		case kind == kindRejections && in.ReadUint32(&total) && readItem():
			m.Rejections = append(m.Rejections, Rejection{Reason: string(item), Total: int(total)})
		default:
			return nil, errUnreadable
		}
	}
	return m, nil
}
