package api

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// List says which list a cursor is for. A new format of cursor takes new letters.
type List byte

// The lists.
const (
	SessionList      List = 's'
	WorkflowList     List = 'w'
	EventList        List = 'e'
	MemberList       List = 'm'
	SearchList       List = 'r'
	UserList         List = 'u'
	RankedUserList   List = 'U'
	ScoreList        List = 'j'
	ChangeList       List = 'C'
	failureList      List = 'f'
	ConversationList List = 'c'
	TurnList         List = 't'
)

// Page takes items that were read with a limit of size+1. It returns those of the page, and the cursor
// that follows its last, or nil if there are no more.
func Page[T any](items []T, size int, cursorAfter func(T) string) (page []T, next *string) {
	if len(items) <= size {
		return items, nil
	}
	return items[:size], new(cursorAfter(items[size-1]))
}

// A place is a time and a seq.
const seqBytes, placeBytes = 8, 8 + 8

// Encode makes a cursor: the list, a position in it, and a checksum of those.
func (l List) Encode(position []byte) string {
	data := append([]byte{byte(l)}, position...)
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// position returns what the request's cursor holds, or nil if it has none or a damaged one.
func (p *Params) position(l List) []byte {
	text := httpapi.Query(p.Context, "cursor")
	if data, _ := base64.RawURLEncoding.DecodeString(text); len(data) > 1+crc32.Size {
		if position := data[1 : len(data)-crc32.Size]; l.Encode(position) == text {
			return position
		}
	}
	return nil
}

// RefuseCursor says that the cursor is damaged, or is of another list.
func (p *Params) RefuseCursor() {
	p.Refuse("cursor must be a next_cursor from this route, unchanged. Leave it out for the first page.")
}

// Cursor returns the cursor of the page that follows a place.
func (l List) Cursor(place store.Place) string { return l.Encode(encodePlace(place)) }

func encodePlace(place store.Place) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(place.Time.UnixMicro())), uint64(place.Seq))
}

// Cursor returns the place to go on from, or nil for the first page.
func (p *Params) Cursor(l List) *store.Place {
	if !p.Given("cursor") {
		return nil
	}
	return p.place(p.position(l))
}

// PositionCursor is Cursor for a list that may be sorted. One that is not has the cursors of its places.
func (l List) PositionCursor(sort aep.Sort, at summaries.Position) string {
	if sort == "" || sort == aep.SortTime {
		return l.Cursor(at.Place)
	}
	return l.Encode(append(binary.BigEndian.AppendUint64(encodePlace(at.Place), uint64(at.Value)), sort...))
}

// PositionCursor returns the position to go on from, or nil for the first page.
func (p *Params) PositionCursor(l List, sort aep.Sort) *summaries.Position {
	if !p.Given("cursor") {
		return nil
	}
	data, value := p.position(l), int64(0)
	if sort != "" && sort != aep.SortTime {
		const valueEnd = placeBytes + 8
		if len(data) < valueEnd || string(data[valueEnd:]) != string(sort) {
			p.RefuseCursor()
			return nil
		}
		data, value = data[:placeBytes], int64(binary.BigEndian.Uint64(data[placeBytes:]))
	}
	if place := p.place(data); place != nil {
		return &summaries.Position{Value: value, Place: *place}
	}
	return nil
}

func (p *Params) place(data []byte) *store.Place {
	if len(data) == placeBytes {
		place := store.Place{Time: time.UnixMicro(int64(binary.BigEndian.Uint64(data))), Seq: int64(binary.BigEndian.Uint64(data[8:]))}
		if place.Time.After(store.AllTime.Since) && place.Time.Before(store.AllTime.Until) {
			return &place
		}
	}
	p.RefuseCursor()
	return nil
}

// SeqCursor returns the cursor of the page that follows an event, in a list that goes by arrival.
func (l List) SeqCursor(seq int64) string {
	return l.Encode(binary.BigEndian.AppendUint64(nil, uint64(seq)))
}

// SeqCursor is Cursor for a list that goes by arrival. It is 0 for the first page.
func (p *Params) SeqCursor(l List) int64 {
	if data := p.position(l); len(data) == seqBytes {
		return int64(binary.BigEndian.Uint64(data))
	}
	if p.Given("cursor") {
		p.RefuseCursor()
	}
	return 0
}

// TextCursor returns what was given to Encode. It is "" for the first page.
func (p *Params) TextCursor(l List) string {
	text := string(p.position(l))
	if p.Given("cursor") && text == "" {
		p.RefuseCursor()
	}
	return text
}

// IDCursor is Cursor for a list that goes by id. It is "" for the first page.
func (p *Params) IDCursor(l List) string { return p.CheckID("cursor", p.TextCursor(l)) }
