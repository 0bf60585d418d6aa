package demo

import (
	"fmt"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// chat is a conversation, with a run for each thing that the customer says. Its model is sent the whole history each time.
type chat struct {
	// agent is that of the next run.
	*agent
	history []object
	// pause is how long the customer takes to answer.
	pause time.Duration
}

const assistant = "shop-assistant"

// shopping is a conversation that waits for the customer's approval, and is resumed. It returns its id.
func shopping(r *Round, in setting, start, pause time.Duration) string {
	in.conversation = r.id("chat_", 8)
	c := &chat{agent: r.newRun(assistant, aep.Standalone, in, start), pause: pause}
	c.history = []object{said("system", "You help the customers of a homeware shop. Changing an order needs the customer's approval.")}
	name, order := c.meetCustomer(), fmt.Sprint("ORD-", c.about(730000))
	item, day := pick(c.agent, "oak bookshelf", "linen sofa cover", "floor lamp"), pick(c.agent, "Tuesday", "Wednesday", "Thursday")
	change := object{"order_id": order, "day": "Saturday", "fee_usd": 9}

	c.turn(fmt.Sprintf("When will my %s arrive?", item), func() object {
		c.use(c.want("orders.lookup", object{"customer": c.user}), 300, object{"order_id": order, "item": item, "delivery": day})
		return c.answer(fmt.Sprintf("Your %s, order %s, is due on %s.", item, order, day))
	})
	var reschedule toolCall
	c.turn(fmt.Sprintf("I'm away on %s. Can it come on Saturday?", day), func() object {
		reschedule = c.want("delivery.reschedule", change)
		return object{"status": "interrupted", "result": "Saturday delivery costs $9. Shall I book it?"}
	})
	c.turn("Yes, go ahead.", func() object {
		c.use(reschedule, 700, object{"delivery": "Saturday", "slot": "9:00 to 12:00"})
		return c.answer(fmt.Sprintf("Done, %s. It will come on Saturday, between 9 and 12.", name))
	})
	c.turn("Thank you!", func() object { return c.answer("You're welcome. Enjoy your " + item + "!") })
	c.now -= pause
	c.score(aep.Score{ConversationID: in.conversation, Name: "satisfaction", Value: pick(c.agent, 3, 4, 5, 5)})
	c.score(aep.Score{ConversationID: in.conversation, Name: "topic", Value: "delivery"})
	return in.conversation
}

// turn is one run. work returns the payload of its end.
func (c *chat) turn(question string, work func() object) {
	c.history = append(c.history, said("user", question))
	c.step(aep.TaskCreated, object{"task": "reply", "question": question}, func() (aep.Type, object) { return aep.TaskCompleted, work() })
	c.agent = c.round.newRun(assistant, aep.Standalone, c.setting, c.now+c.pause)
}

func (c *chat) say(message object) {
	c.complete(mini, 700+60*len(c.history), c.history, message)
	c.history = append(c.history, message)
}

func (c *chat) answer(text string) object {
	c.say(said("assistant", text))
	return object{"result": text}
}

type toolCall struct {
	id, name  string
	arguments object
}

// want has the model ask for a tool.
func (c *chat) want(name string, arguments object) toolCall {
	call := toolCall{c.round.id("call_", 8), name, arguments}
	c.say(object{"role": "assistant", "tool_calls": []object{{"id": call.id, "name": name, "arguments": arguments}}})
	return call
}

func (c *chat) use(call toolCall, ms int, output object) {
	c.tool(call.name, call.arguments, ms, output)
	c.history = append(c.history, object{"role": "tool", "tool_call_id": call.id, "content": string(encode(output))})
}
