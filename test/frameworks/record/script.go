package main

import (
	"net/http"
	"slices"
)

type object = map[string]any

const (
	planner    = "planner"
	researcher = "researcher"

	question     = "What should I pack for Lisbon?"
	task         = "Find the weather in Lisbon"
	forecast     = "21 C and sunny"
	finding      = "Lisbon will be mild and dry."
	answer       = "Pack light clothes and sunglasses."
	leak         = "Ask our guide at ana@example.com."
	unknownCity  = "no city is called Lisbn"
	databaseDown = "the weather database is down"
	tooLong      = "the prompt is too long for this model"
	overloaded   = "the model is overloaded"

	user         = "user-7"
	conversation = "chat-42"
	// These two are set by apps/telemetry.sh.
	environment = "staging"
	release     = "1.4.2"
)

// instructions are the agents' system prompts. The model server knows by them who is asking.
var instructions = map[string]string{planner: "You plan trips.", researcher: "You research the weather."}

// outcome is how a run ended, as the app's author would see it.
type outcome string

const (
	answered    outcome = "answered"
	crashed     outcome = "crashed"
	blocked     outcome = "blocked"
	interrupted outcome = "interrupted"
)

type scenario struct {
	name  string
	turns []turn
	// outcome is how the app must see the run end.
	outcome outcome
	// cause is a part of the error that the app must see.
	cause string
	// settings are variables, as NAME=value with spaces between, that override the recipe's.
	settings string
	// endless means that the framework, and not the script, decides how many turns are played.
	endless bool
	// lone means a model call with no agent around it.
	lone bool
	// refusal means that the framework's permissions refuse a tool, and the run goes on.
	refusal bool
}

// turn is the model's answer to one request: text, a tool call, or an HTTP status with text as its error.
type turn struct {
	agent  string
	text   string
	call   *call
	status int
}

type call struct {
	name      string
	arguments object
	// namespace groups tools in the Responses API.
	namespace string
	// handsTo is the agent that the call starts, and returns whether that agent reports back.
	handsTo string
	returns bool
	// result is what the agent that was started reports back through this call.
	result string
	// builtIn is a tool that the framework provides, and whose runs the app does not report.
	builtIn bool
}

func say(agent, text string) turn { return turn{agent: agent, text: text} }

func getWeather(agent, city string) turn {
	return turn{agent: agent, call: &call{name: "get_weather", arguments: object{"city": city}}}
}

// script returns every scenario.
func script(f framework) []scenario {
	delegate, transfer := f.delegate, f.transfer
	if delegate.name == "" {
		delegate = call{name: researcher, arguments: object{"task": task}}
	}
	delegate.handsTo, delegate.returns, delegate.builtIn = researcher, true, true
	delegate.result = finding
	transfer.handsTo, transfer.builtIn = researcher, true
	lookUp, reply := getWeather(planner, "Lisbon"), say(planner, answer)
	crash := getWeather(planner, "Atlantis")
	badRequest := turn{agent: planner, status: http.StatusBadRequest, text: tooLong}
	book := turn{agent: planner, call: &call{name: "book_hotel", arguments: object{"city": "Lisbon"}}}
	delegation := []turn{{agent: planner, call: &delegate}, getWeather(researcher, "Lisbon"), say(researcher, finding), reply}
	return []scenario{
		{name: "sub-agent", outcome: answered, turns: delegation},
		{name: "handoff", outcome: answered, turns: []turn{
			{agent: planner, call: &transfer}, getWeather(researcher, "Lisbon"), say(researcher, answer),
		}},
		{name: "stream", outcome: answered, turns: []turn{lookUp, reply}},
		{name: "tool-retry", outcome: answered, turns: []turn{getWeather(planner, "Lisbn"), lookUp, reply}},
		{name: "model-retry", outcome: answered, turns: []turn{
			{agent: planner, status: http.StatusServiceUnavailable, text: overloaded}, lookUp, reply,
		}},
		{name: "tool-crash", outcome: crashed, cause: databaseDown, turns: []turn{crash}},
		{name: "web-crash", outcome: crashed, cause: databaseDown, turns: []turn{crash}},
		{name: "model-400", outcome: crashed, cause: tooLong, turns: []turn{lookUp, badRequest}},
		// Every app's limit is two or three steps.
		{name: "step-limit", outcome: crashed, cause: f.limit, endless: true, turns: slices.Repeat([]turn{lookUp}, 5)},
		{name: "guardrail", outcome: blocked, turns: []turn{say(planner, leak)}},
		{name: "interrupt", outcome: interrupted, turns: []turn{book}},
		{name: "tool-refused", outcome: answered, refusal: true, turns: []turn{book, reply}},
		{name: "lone-call", outcome: answered, lone: true, turns: []turn{reply}},
		{name: "lone-400", outcome: crashed, cause: tooLong, lone: true, turns: []turn{badRequest}},
	}
}

// briefFor is what an app is told: who asks what, and what get_weather does for each city.
func briefFor(s scenario) object {
	return object{
		"scenario": s.name, "question": question, "user": user, "conversation": conversation, "instructions": instructions,
		"weather": object{
			"Lisbon":   object{"result": forecast},
			"Lisbn":    object{"error": unknownCity, "fatal": false},
			"Atlantis": object{"error": databaseDown, "fatal": true},
		},
	}
}
