package filter

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Score asks for a score of some name whose value passes a test.
type Score struct {
	Name string
	// A number passes from Least to Most, and a category if it is Category. Negated turns that round.
	Least, Most float64
	Category    string
	Negated     bool
}

var scoreTest = regexp.MustCompile(`(?s)^([^<>=]*?)(<=|>=|!=|==|<|>|=)(.*)$`)

func parseScore(text string) (Score, error) {
	// No number lies in this range.
	score := Score{Name: strings.TrimSpace(text), Least: 1, Most: 0, Negated: true}
	parts := scoreTest.FindStringSubmatch(text)
	if parts == nil && score.Name != "" {
		return score, nil
	}
	if parts == nil || strings.TrimSpace(parts[1]) == "" || strings.TrimSpace(parts[3]) == "" {
		return score, fmt.Errorf("score must be written like thumbs<0.5, verdict=bad or thumbs, not %q", text)
	}
	operator, value := parts[2], strings.TrimSpace(parts[3])
	score.Name, score.Negated = strings.TrimSpace(parts[1]), operator == "!="
	number, isNumber := parseNumber(value)
	switch {
	case operator[0] != '<' && operator[0] != '>':
		score.Category = value
		if isNumber {
			score.Least, score.Most = number, number
		}
	case !isNumber:
		return score, fmt.Errorf("score needs a number after %s, not %q", operator, value)
	case operator[0] == '<':
		score.Least, score.Most = math.Inf(-1), bound(number, operator, -1)
	default:
		score.Least, score.Most = bound(number, operator, 1), math.Inf(1)
	}
	return score, nil
}

// bound is the last number that passes a comparison, which leaves out the number itself unless it has an =.
func bound(number float64, operator string, direction int) float64 {
	if strings.HasSuffix(operator, "=") {
		return number
	}
	return math.Nextafter(number, math.Inf(direction))
}

// parseNumber takes true and false as 1 and 0, as they are stored.
func parseNumber(text string) (float64, bool) {
	switch strings.ToLower(text) {
	case "true":
		return 1, true
	case "false":
		return 0, true
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}
