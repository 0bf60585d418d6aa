package workload

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const (
	// maxTextBytes leaves room for the envelope and a signature.
	maxTextBytes = aep.MaxEventBytes - 1024
	// corpusBytes is more than a compressor's window, so none finds a payload repeated.
	corpusBytes = 16 << 20
	// sizeSigma is the spread of the logarithm of a text's size: 1 in 100 is six times the mean.
	sizeSigma = 1.0
)

// textSize draws from the log-normal distribution that has the given mean.
func textSize(random *rand.Rand, mean int) int {
	return int(min(float64(mean)*math.Exp(sizeSigma*random.NormFloat64()-sizeSigma*sizeSigma/2), maxTextBytes))
}

// textCursor reads through the corpus and starts again at its end.
type textCursor struct{ rest []byte }

func newTextCursor(random *rand.Rand) textCursor {
	c := textCursor{rest: corpus()}
	c.take(random.IntN(corpusBytes))
	return c
}

// take returns the next size bytes and the rest of the word they end in, which keeps every
// escape and character whole.
func (c *textCursor) take(size int) []byte {
	if size >= len(c.rest) {
		c.rest = corpus()
	}
	end := size + bytes.IndexByte(c.rest[size:], ' ')
	text := c.rest[:end]
	c.rest = c.rest[end+1:]
	return text
}

// Prose is an endless run of texts like those of the payloads, for loads of other shapes.
type Prose struct {
	random *rand.Rand
	cursor textCursor
}

// NewProse returns the same texts for the same seed.
func NewProse(seed uint64) *Prose {
	random := rand.New(rand.NewPCG(seed, 0))
	return &Prose{random, newTextCursor(random)}
}

var unescaper = strings.NewReplacer(`\n`, "\n", `\"`, `"`)

// Exactly returns a text of a size, give or take a word.
func (p *Prose) Exactly(size int) string { return unescaper.Replace(string(p.cursor.take(size))) }

// About returns a text whose size is log-normal around a mean.
func (p *Prose) About(mean int) string { return p.Exactly(textSize(p.random, mean)) }

// corpus is prose, escaped for JSON and ending in a space. Its words follow Zipf's law, as a
// language's do, so it compresses about as well as real text.
var corpus = sync.OnceValue(func() []byte {
	random := rand.New(rand.NewPCG(1, 1))
	words := vocabulary(random)
	rank := rand.NewZipf(random, 1.1, 3, uint64(len(words)-1))
	punctuation := []string{",", ",", ",", ".", ".", ":", `.\n`, `\"`, " →"}

	text := make([]byte, 0, corpusBytes+64)
	for len(text) <= corpusBytes {
		text = append(text, words[rank.Uint64()]...)
		if random.IntN(10) == 0 {
			text = append(text, punctuation[random.IntN(len(punctuation))]...)
		}
		text = append(text, ' ')
	}
	return text
})

// vocabulary returns common English words, followed by a long tail of made-up ones.
func vocabulary(random *rand.Rand) []string {
	words := strings.Fields(`the of to and a in is for that with on it as be this from not are by was
		file user result request error should function value data test found returned query search
		before after because step next plan summary customer order report table column line change`)
	onsets := strings.Fields("b c d f g h j k l m n p r s t v w br ch cl fr gr pl pr sh st th tr")
	rhymes := strings.Fields("a e i o u y é al an ar at ed en er es ia ic in ion is it on or ou um ur")
	for len(words) < 30_000 {
		var word strings.Builder
		for range 2 + random.IntN(2) {
			word.WriteString(onsets[random.IntN(len(onsets))] + rhymes[random.IntN(len(rhymes))])
		}
		words = append(words, word.String())
	}
	return words
}
