package usage

import (
	"regexp"
	"strings"
)

// maxNames is past what real names give (eight prefixes by six suffixes), and bounds the work on made-up ones.
const maxNames = 64

var (
	// colonProvider is Pydantic AI's and LangChain's way to write provider/model.
	// It needs three letters, so that a fine-tuned model keeps its "ft:".
	colonProvider = regexp.MustCompile(`^[a-z_-]{3,}:[a-z]`)
	// prefix is one segment of a path or an ARN, or Bedrock's region or vendor.
	prefix     = regexp.MustCompile(`^(?:[^/]*/(.*)|[a-z-]+\.([a-z].*)|(?:\w+-)?anthropic-(.*))$`)
	selfHosted = regexp.MustCompile(`(?i)^(ollama|ollama_chat|vllm|hosted_vllm|lm_studio|llamafile)[/:]`)

	// suffixes match a name with a mark that leaves it the same model. The group is the name without it.
	suffixes = []*regexp.Regexp{
		regexp.MustCompile(`^(.+)\[\d+[km]\]$`), // Claude Code's context window
		regexp.MustCompile(`^(.+):\d+k?$`),      // Bedrock's revision and context window
		// Elsewhere than in Claude's names, a later version is another model, as with deepseek-v3.
		regexp.MustCompile(`^(.+)-v1$`),
		regexp.MustCompile(`^(.*claude-.+)-v\d+$`),
		regexp.MustCompile(`^(.+)-(?:20\d\d-?\d\d-?\d\d|latest|default)$`),
		regexp.MustCompile(`^(.*gemini-.+)-00\d$`),
		regexp.MustCompile(`^(.+-preview)-\d\d-(?:20)?\d\d$`),
	}
)

// namesOf returns the names under which a model may be listed, the most exact first.
// It takes off only known marks, and never goes by a beginning: gpt-5-pro is not gpt-5.
func namesOf(model string) (names []string) {
	for name := strings.ToLower(strings.TrimSpace(model)); name != ""; name = withoutPrefix(name) {
		for short := strings.ReplaceAll(name, "@", "-"); short != "" && len(names) < maxNames; short = withoutSuffix(short) {
			names = append(names, short)
		}
		if len(names) == maxNames {
			break
		}
	}
	return names
}

// withoutPrefix takes one step towards the bare name, and returns "" if it is there.
func withoutPrefix(name string) string {
	if colonProvider.MatchString(name) && !strings.HasPrefix(name, "arn:") {
		return strings.Replace(name, ":", "/", 1)
	}
	if groups := prefix.FindStringSubmatch(name); groups != nil {
		return strings.Join(groups[1:], "")
	}
	return ""
}

// withoutSuffix returns "" if there is none.
func withoutSuffix(name string) string {
	for _, suffix := range suffixes {
		if groups := suffix.FindStringSubmatch(name); groups != nil {
			return groups[1]
		}
	}
	return ""
}

// isSelfHosted is true of a model that its user runs, to which its maker's price does not apply.
func isSelfHosted(model string) bool { return selfHosted.MatchString(model) }
