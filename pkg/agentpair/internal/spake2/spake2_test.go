package spake2

import (
	"encoding/hex"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func vectorParties() (a, b Party) {
	const session = "agentpair:550e8400-e29b-41d4-a716-446655440000"
	a = Party{Side: A, Password: "42-otter-maple-crane", IDA: session + ":initiator", IDB: session + ":joiner"}
	b = a
	b.Side = B
	for i := range a.Entropy {
		a.Entropy[i], b.Entropy[i] = byte(i), byte(0x40+i)
	}
	return a, b
}

func TestVector(t *testing.T) {
	a, b := vectorParties()
	for want, got := range map[string][]byte{
		"39b350ee1963065f326ef5adb4b09b861efefb97b6d38abd9a7a6ce3f57cde0a":   a.passwordScalar().Bytes(),
		"7a3c6282f02d37a05023b60d5428e6cc5961d4c31221937adae0b574e4d07205":   a.scalar().Bytes(),
		"c96df00be8c42e58f4e1d8f2726694899b090dffc7e136634fc67427b85daf0b":   b.scalar().Bytes(),
		"41435e3904f630fb81298cad30038bb08ed104b94bbf938b77adc12780eb0e1b7e": a.Message(),
		"424861c5e5d916a7a5628411e5e9571adf9138823b4002782a329569bf2d142558": b.Message(),
	} {
		assert.Equal(t, want, hex.EncodeToString(got))
	}
	for own, peer := range map[Party]Party{a: b, b: a} {
		shared, err := own.sharedPoint(peer.Message())
		require.NoError(t, err)
		assert.Equal(t, "18c72607fc15bfd82239cdddf7cd8af648d61b089fd5bbfb0808d1c79ad59420", hex.EncodeToString(shared.Bytes()))
		key, err := own.Finish(peer.Message())
		require.NoError(t, err)
		assert.Equal(t, "9039a8fd9d77b215b685caaaf602a638c9fa52b272369e7ec9d140575d5855c8", hex.EncodeToString(key))
	}
}

func TestAnotherPasswordGivesAnotherKeyAndNoError(t *testing.T) {
	for _, password := range []string{"42-otter-maple-crank", "42-Otter-maple-crane", "42-otter-maple-crane "} {
		a, b := vectorParties()
		b.Password = password
		keyA, errA := a.Finish(b.Message())
		keyB, errB := b.Finish(a.Message())
		require.NoError(t, errors.Join(errA, errB))
		assert.NotEqual(t, keyA, keyB, password)
	}
}

func TestMalformedMessagesAreRefused(t *testing.T) {
	a, b := vectorParties()
	offCurve := make([]byte, 33)
	offCurve[0], offCurve[1] = byte(B), 2
	for name, message := range map[string][]byte{
		"empty": nil, "short": b.Message()[:32], "long": append(b.Message(), 0), "reflected": a.Message(), "off the curve": offCurve,
	} {
		_, err := a.Finish(message)
		assert.ErrorIs(t, err, ErrBadMessage, name)
	}
}
