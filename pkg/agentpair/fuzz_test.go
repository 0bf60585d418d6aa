package agentpair

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Each input is tried as a request, and as the body of one that Alice has signed.
func FuzzEnvelope(f *testing.F) {
	f.Add(vectorBody)
	f.Add(outerOf(vectorBody))
	f.Fuzz(func(t *testing.T, input string) {
		for _, request := range []string{input, outerOf(input)} {
			relayed, relayErr := ParseEnvelope([]byte(request), bobID)
			received, err := bob.Receive([]byte(request), knownSender{id: aliceID}, time.Unix(1767200000, 0))
			if err != nil {
				require.ErrorAs(t, err, new(WireError))
				require.Nil(t, received.Plaintext)
				continue
			}
			require.NoError(t, relayErr, "a relay refuses what the recipient takes")
			require.Equal(t, relayed, received.Envelope)
			require.Equal(t, hello, string(received.Plaintext), "only one text was ever encrypted")
		}
	})
}
