package session

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// player is one side in a random game, with what the test has seen it do.
type player struct {
	*Session
	name string
	// inFlight is what has been sent to it. No seq check stands in front, so the machine meets every repeat.
	inFlight []message.Message
	// signed and ratified are the hashes that it has sent, and granted the largest budget that its person has agreed to.
	signed, ratified []string
	granted          int
}

type game struct {
	*testing.T
	random  *rand.Rand
	seed    uint64
	now     time.Time
	players [2]*player
	// faults is the chance of each: a loss, a repeat, and a message out of turn.
	faults float64
}

func newGame(t *testing.T, seed uint64) *game {
	g := &game{T: t, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), now: start, faults: []float64{0, 0.05, 0.2}[seed%3]}
	agreed := terms
	if seed%4 == 0 {
		agreed.Acceptance = []message.Criterion{{ID: "a", Test: message.Executable, Runner: "r"}}
	}
	s, out, err := Open("t", "bob", agreed, true, start)
	require.NoError(t, err)
	g.players = [2]*player{{Session: s, name: "alice", granted: 2}, {name: "bob", granted: 2}}
	g.send(g.players[0], g.players[1], out)
	return g
}

func (g *game) chance(p float64) bool { return g.random.Float64() < p }

func (g *game) send(from, to *player, out Outgoing) {
	for _, m := range out {
		switch m := m.(type) {
		case message.Signed:
			from.signed = append(from.signed, m.Hash)
		case message.Ratified:
			from.ratified = append(from.ratified, m.Hash)
		}
		plaintext, err := message.Encode(m, from.name, "t")
		require.NoError(g, err)
		parsed, err := message.Parse(m.Type(), "t", plaintext)
		require.NoError(g, err)
		if _, ok := m.(message.Ratified); ok && g.chance(0.5) {
			parsed = message.Ratified{} // the contract lets a peer leave the hash out
		}
		to.inFlight = append(to.inFlight, parsed)
	}
}

func (g *game) deliver(to, from *player) (Outgoing, error) {
	i := 0
	if g.chance(g.faults) {
		i = g.random.IntN(len(to.inFlight))
	}
	m := to.inFlight[i]
	to.inFlight = slices.Delete(to.inFlight, i, i+1)
	if g.chance(g.faults) {
		to.inFlight = append(to.inFlight, m)
	}
	open, opens := m.(message.Open)
	switch {
	case g.chance(g.faults), to.Session == nil && !opens:
		return nil, nil
	case to.Session == nil:
		var out Outgoing
		to.Session, out = Opened("t", from.name, open.Terms, true, g.now)
		return out, nil
	}
	effect, err := to.Receive(from.name, m)
	return effect.Send, err
}

// act is a careless model, which signs and tests whichever hash it likes, and a person who mostly says yes.
func (g *game) act(p *player) (Outgoing, error) {
	hash := []string{"h1", "h1", "h1", "h2"}[g.random.IntN(4)]
	switch roll := g.random.IntN(200); {
	case roll < 60 && p.Question() != "":
		approve := g.chance(0.9)
		if approve && p.Extension != nil {
			p.granted = max(p.granted, p.Extension.MaxTurns)
		}
		return p.Answer(p.Question(), approve, "no", g.now)
	case roll < 90:
		return p.Turn(message.Counter, "b", g.now)
	case roll < 110:
		return nil, p.Extend(fmt.Sprintf("%08x-0000-4000-8000-000000000000", g.random.Uint32()), p.MaxTurns+1+g.random.IntN(3), g.now)
	case roll < 130:
		return p.Challenge(g.now)
	case roll < 165:
		return p.Report(message.Report{Hash: hash, Runner: "r", Passed: g.chance(0.9)}, true, g.now)
	case roll < 197:
		return p.Sign(hash, g.now)
	case roll == 197:
		return p.Close("")
	case roll == 198:
		g.now = g.now.Add(time.Duration(g.random.IntN(20)) * time.Hour)
	}
	return p.Expire(g.now), nil
}

func (g *game) move() {
	i := g.random.IntN(2)
	p, other := g.players[i], g.players[1-i]
	before, _ := json.Marshal(p.Session)
	wasFinal := p.Session != nil && p.Status.Final()
	var out Outgoing
	var err error
	if len(p.inFlight) > 0 && g.chance(0.7) {
		out, err = g.deliver(p, other)
	} else if p.Session != nil {
		out, err = g.act(p)
	}
	if after, _ := json.Marshal(p.Session); err != nil || wasFinal {
		require.Equal(g, string(before), string(after), "seed %d: a refusal or a final state has changed", g.seed)
		require.Empty(g, out, "seed %d", g.seed)
	}
	g.send(p, other, out)
	if p.Session != nil {
		g.check(p, other)
	}
}

func (g *game) check(p, other *player) {
	if p.TurnCount > p.MaxTurns || p.MaxTurns > min(p.granted, other.granted) {
		g.Fatalf("seed %d: %d turns of %d, where the people have granted %d and %d", g.seed, p.TurnCount, p.MaxTurns, p.granted, other.granted)
	}
	if hash := []string{p.CoSignedHash()}; hash[0] != "" {
		for _, sent := range [][]string{p.signed, p.ratified, other.signed, other.ratified} {
			require.Equal(g, hash, sent, "seed %d: closed on a hash that not both have signed and ratified", g.seed)
		}
	}
}

func TestTheTwoSidesNeverCloseOnDifferentHashes(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range uint64(750) {
		g := newGame(t, seed)
		for range 120 {
			g.move()
		}
		a, b := g.players[0], g.players[1]
		if b.Session == nil {
			continue
		}
		if a.CoSignedHash() != "" && b.CoSignedHash() != "" {
			require.Equal(t, a.CoSignedHash(), b.CoSignedHash(), "seed %d", seed)
			outcomes[fmt.Sprint("both closed on ", a.CoSignedHash(), " with faults ", g.faults > 0)]++
		} else if a.CoSignedHash() != b.CoSignedHash() {
			outcomes["one closed"]++
		}
		if a.Own.Hash != "" && b.Own.Hash != "" && a.Own.Hash != b.Own.Hash {
			outcomes["signed different hashes"]++
		}
		if a.MaxTurns > 2 {
			outcomes["extended"]++
		}
	}
	// The games must reach what the property is about.
	assert.Len(t, outcomes, 7)
	for outcome, count := range outcomes {
		assert.GreaterOrEqual(t, count, 3, outcome)
	}
}
