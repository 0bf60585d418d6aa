package release1

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUnpacksWhatTheReleaseStored(t *testing.T) {
	const stored = "\x80" + "\x83\x6f\x01\x23\x45\x67\x89\xab\xcd\xef\x01\x23\x45\x67\x89\xab\xcd\xef" +
		"\x84\x7d\x20\x26\xa0\x6a\x05\xd1\x2b\x00\xb0\x0c\x12\x34\x56\xef" + "\x86\x07planner" + "\x87\xa3" +
		"\x88\x5f\x1b\x4e\x28\xba\x2f\xa1\x11\xd2\x88\x3f\x00\x16\xd3\xcc\xa4\x27" + "\x8a\x01t" + "\x96\x06n\":1}}"
	event, err := unpack(nil, []byte(stored))
	require.NoError(t, err)
	require.Equal(t, `{"specversion":"0.2.0","id":"evt_0123456789abcdef0123456789abcdef","time":"2026-06-05T12:00:00.123456Z",`+
		`"source":"agent://planner","type":"tool.called","session_id":"1b4e28ba-2fa1-11d2-883f-0016d3cca427","trace_id":"t","payload":{"n":1}}`, string(event))
	require.Equal(t, "db0a0564e256004f3db4a4583d88f974adaf909691cd247220c356c7ded77d0f",
		fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(words, "\n")))))
}

func TestUnpackRefusesAPieceThatIsCutShort(t *testing.T) {
	for _, packed := range []string{"\x03ab", "\x5e\x00\x00", "\x5e\xff\xff\xff\xffa", "\x5f\x01", "\x61\x01", "\x71\x01", "\xff"} {
		_, err := unpack(nil, []byte(packed))
		require.ErrorIs(t, err, errDamaged, "%q", packed)
	}
}
