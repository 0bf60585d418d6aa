package message

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

func FuzzParse(f *testing.F) {
	f.Add("nego.open", open)
	f.Add("nego.turn", `{"msg_type":"accept","body":"{\"section_id\":\"price\"}","turn_count":2}`)
	f.Add("nego.budget_reject", `{`+extension+`,"reason":"no"}`)
	f.Add("atest.report", `{"artifact_hash":"h","passed":true,"runner":"r"}`)
	f.Add("core.msg", `{"body":"\ud83d"}`)
	f.Fuzz(func(t *testing.T, envelopeType, plaintext string) {
		m, err := Parse(envelopeType, "t", []byte(plaintext))
		if err != nil {
			require.ErrorAs(t, err, new(agentpair.WireError))
			return
		}
		require.Equal(t, envelopeType, m.Type())
		written, err := Encode(m, "me", "t")
		require.NoError(t, err)
		again, err := Parse(envelopeType, "t", written)
		require.NoError(t, err)
		require.Equal(t, m, again)
	})
}
