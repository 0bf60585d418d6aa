package api

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

func withParameter(name, value string) *Params {
	return &Params{Context: &gin.Context{Request: &http.Request{URL: &url.URL{RawQuery: url.Values{name: {value}}.Encode()}}}}
}

func FuzzCursor(f *testing.F) {
	f.Add(int64(1780660800000000), int64(1), uint8(3), "A")
	f.Add(int64(-62167305540000000), int64(0), uint8(0), "") // the earliest time that an event can have
	f.Fuzz(func(t *testing.T, micros, seq int64, at uint8, damage string) {
		place := store.Place{Time: time.UnixMicro(micros), Seq: seq}
		cursor := EventList.Cursor(place)
		if place.Time.After(time.Date(-1, 12, 31, 0, 0, 0, 0, time.UTC)) && place.Time.Before(time.Date(10_000, 1, 2, 0, 0, 0, 0, time.UTC)) {
			require.Equal(t, &place, withParameter("cursor", cursor).Cursor(EventList))
		}
		require.Nil(t, withParameter("cursor", cursor).Cursor(SessionList))

		cut := int(at) % len(cursor)
		if damaged := cursor[:cut] + damage + cursor[cut+1:]; damaged != cursor {
			p := withParameter("cursor", damaged)
			require.Nil(t, p.Cursor(EventList))
			require.Error(t, p.Err)
		}
	})
}

// A bound is refused, or is a time that reads back the same with its + unescaped.
func FuzzInstant(f *testing.F) {
	for _, text := range []string{"2026", "Jun 5, 2026", "2026-06-05 12:00", "2026-06-05T12:00:00.1234567 02:00", "Fri, 05 Jun 2026 12:00:00 -0700"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := withParameter("since", text)
		got := p.Instant("since", time.Unix(0, 0))
		if p.Err != nil {
			return
		}
		require.WithinRange(t, got, store.AllTime.Since, store.AllTime.Until)
		if east := got.In(time.FixedZone("", 3600)); east.Year() >= 0 && east.Year() <= 9999 {
			again := withParameter("since", east.Format("2006-01-02T15:04:05.999999")+" 01:00").Instant("since", time.Time{})
			require.True(t, got.Equal(again), "%s became %s", got, again)
		}
	})
}
