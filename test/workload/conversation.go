package workload

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Conversation is a user's talk with an agent, as τ-bench records it.
type Conversation struct {
	Info struct {
		Task struct {
			User string `json:"user_id"`
		} `json:"task"`
	} `json:"info"`
	Messages []Message `json:"traj"`
}

// Message has the role system, user, assistant or tool.
type Message struct {
	Role    string     `json:"role"`
	Content string     `json:"content,omitempty"`
	Calls   []ToolCall `json:"tool_calls,omitempty"`
	// CallID is the call that a tool's message answers.
	CallID string `json:"tool_call_id,omitempty"`
}

// ToolCall is an assistant's request for a tool.
type ToolCall struct {
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// ReadConversations reads each *.json.gz in a directory as a list of conversations.
func ReadConversations(dir string) (all []Conversation, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.json.gz"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		some, err := readConversations(path)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		all = append(all, some...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s has no *.json.gz with conversations in it", dir)
	}
	return all, nil
}

func readConversations(path string) (all []Conversation, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	err = json.NewDecoder(text).Decode(&all)
	return all, err
}

// MakeConversations makes some with the sizes of τ-bench's airline agent: one system prompt, 7 turns, and 6 tool calls of which 1 in 16 fails.
func MakeConversations(seed uint64, n int) []Conversation {
	random, prose := rand.New(rand.NewPCG(seed, 1)), NewProse(seed)
	system := Message{Role: "system", Content: prose.Exactly(6150)}
	all := make([]Conversation, n)
	for i := range all {
		c := &all[i]
		c.Info.Task.User, c.Messages = fmt.Sprint("user_", random.IntN(50)), []Message{system}
		for range 3 + random.IntN(8) {
			c.Messages = append(c.Messages, Message{Role: "user", Content: prose.About(100)})
			for random.IntN(100) < 46 {
				call := ToolCall{ID: fmt.Sprintf("call_%016x", random.Uint64())}
				call.Function.Name, call.Function.Arguments = tools[random.IntN(len(tools))], fmt.Sprintf(`{"page":%d}`, random.IntN(1000))
				result := prose.About(640)
				if random.IntN(16) == 0 {
					result = "Error: nothing was found by " + call.Function.Name
				}
				c.Messages = append(c.Messages, Message{Role: "assistant", Calls: []ToolCall{call}}, Message{Role: "tool", CallID: call.ID, Content: result})
			}
			c.Messages = append(c.Messages, Message{Role: "assistant", Content: prose.About(320)})
		}
	}
	return all
}
