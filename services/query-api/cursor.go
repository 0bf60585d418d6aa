package queryapi

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// list says which list a cursor is for. A new format of cursor takes new letters.
type list byte

const (
	sessionList  list = 's'
	workflowList list = 'w'
	eventList    list = 'e'
	memberList   list = 'm'
)

// placeBytes is the time and seq of a place.
const placeBytes = 8 + 8

// seal makes a cursor: the list, a position in it, and a checksum of those.
func (l list) seal(position []byte) string {
	data := append([]byte{byte(l)}, position...)
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// position returns what the request's cursor holds, or nil if it has none or a damaged one.
func (p *params) position(l list) []byte {
	text := httpapi.Query(p.c, "cursor")
	if data, _ := base64.RawURLEncoding.DecodeString(text); len(data) > 1+crc32.Size {
		if position := data[1 : len(data)-crc32.Size]; l.seal(position) == text {
			return position
		}
	}
	return nil
}

func (p *params) refuseCursor() {
	p.refuse("cursor must be a next_cursor from this route, unchanged. Leave it out for the first page.")
}

func (l list) cursor(place store.Place) string {
	return l.seal(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(place.Time.UnixMicro())), uint64(place.Seq)))
}

// cursor returns the place to go on from, or nil for the first page.
func (p *params) cursor(l list) *store.Place {
	if !p.given("cursor") {
		return nil
	}
	if data := p.position(l); len(data) == placeBytes {
		place := store.Place{Time: time.UnixMicro(int64(binary.BigEndian.Uint64(data))), Seq: int64(binary.BigEndian.Uint64(data[8:]))}
		if place.Time.After(store.AllTime.Since) && place.Time.Before(store.AllTime.Until) {
			return &place
		}
	}
	p.refuseCursor()
	return nil
}

// idCursor is cursor for a list that goes by id. It is "" for the first page.
func (p *params) idCursor(l list) string {
	id := string(p.position(l))
	if p.given("cursor") && id == "" {
		p.refuseCursor()
	}
	return p.checkID("cursor", id)
}
