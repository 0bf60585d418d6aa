package redact

const allPresets = "credentials"

// preset finds one kind of credential. Every match of regex holds one of hints.
type preset struct {
	regex  string
	hints  []string
	fields []string
}

// wordStart is \b, or an escaped line break: text often holds JSON of its own.
const wordStart = `(?:^|[^A-Za-z0-9]|\\[nrt])`

var presets = map[string]preset{
	"aep":    {regex: `aep_[0-9a-f]{48}|whsec_[A-Za-z0-9+/=]{24,}`, hints: []string{"aep_", "whsec_"}},
	"aws":    {regex: `(?:AKIA|ASIA)[A-Z0-9]{16}`, hints: []string{"AKIA", "ASIA"}},
	"github": {regex: `gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{22,}`, hints: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}},
	"gitlab": {regex: `glpat-[\w.-]{20,}`, hints: []string{"glpat-"}},
	"google": {regex: `AIza[\w-]{35}|ya29\.[\w.-]{20,}`, hints: []string{"AIza", "ya29."}},
	"jwt":    {regex: `eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`, hints: []string{".eyJ"}},
	"slack":  {regex: `(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/[\w/]+`, hints: []string{"xox", "xapp-", "hooks.slack"}},
	"stripe": {regex: wordStart + `(?P<secret>[sr]k_(?:live|test)_[A-Za-z0-9]{16,})`, hints: []string{"k_live_", "k_test_"}},

	"model_keys": {regex: wordStart + `(?P<secret>sk-[\w-]{20,}|hf_[A-Za-z0-9]{30,})`, hints: []string{"sk-", "hf_"}},
	"bearer":     {regex: `(?:[Bb]earer|BEARER) +(?P<secret>[\w.~+/-]{16,}=*)`, hints: []string{"Bearer ", "bearer ", "BEARER "}},
	"basic":      {regex: `(?i:authorization)\W{1,8}(?:[Bb]asic|BASIC) +(?P<secret>[A-Za-z0-9+/]{8,}=*)`, hints: []string{"Basic ", "basic ", "BASIC "}},
	"url":        {regex: `://[^\s:/@"]*:(?P<secret>[^\s/"]+)@`, hints: []string{"@"}},
	// A key that was cut short has no last line.
	"private_key": {
		regex: `(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|$)`, hints: []string{"PRIVATE KEY"},
	},
	"secret_fields": {fields: []string{
		"authorization", "proxy-authorization", "cookie", "set-cookie", "*password", "passwd", "*secret", "*api_key", "*api-key", "*apikey",
		"access_token", "accesstoken", "refresh_token", "refreshtoken", "*session_token", "*secret_access_key", "secretaccesskey", "private_key",
	}},
}
