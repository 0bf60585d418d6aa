import { useState } from "react";
import { plural } from "../model/format";
import type { Tone } from "../model/tone";
import type { Call, Message, ToolCall } from "../model/types";
import { LongText } from "../ui/JsonView";

/** A prompt repeats the whole history, and its end is what is new. */
const lastMessages = 8;

const tones = new Map<string, Tone>([
  ["user", "task"],
  ["assistant", "model"],
  ["tool", "tool"],
]);

export const toneOf = (role: string) => tones.get(role) ?? "neutral";

/** The server sends no other images. One at an address would tell its sender who looks, and SVG can hold a script. */
const inlineImage = /^data:image\/(png|jpeg|gif|webp);base64,/;

const spell = (call: ToolCall) => `${call.name}(${call.arguments})`;

/** What went into a call and what came out, whichever dialect it came in. A tool's are its arguments and its result. */
export function Conversation({ messages: { input, output }, ofTool }: { messages: Call["messages"]; ofTool: boolean }) {
  const [whole, setWhole] = useState(false);
  const messages = [...input, ...output];
  const hidden = whole ? 0 : Math.max(0, messages.length - lastMessages);
  // Some senders number their calls anew in each turn.
  const callOf = ({ tool_call_id: id }: Message, place: number) =>
    messages
      .slice(0, place)
      .flatMap((earlier) => earlier.tool_calls ?? [])
      .findLast((call) => id && call.id === id);
  const titleOf = (message: Message, place: number) => {
    if (!ofTool) return message.role;
    return place < input.length ? "arguments" : "result";
  };
  return (
    <>
      {hidden > 0 && (
        <button type="button" className="link" onClick={() => setWhole(true)}>
          Show {plural(hidden, "earlier message")}
        </button>
      )}
      <ol aria-label="Messages">
        {[...messages.entries()].slice(hidden).map(([place, message]) => (
          <li key={place} className="message" data-tone={toneOf(ofTool ? "tool" : message.role)}>
            <strong>{titleOf(message, place)}</strong>
            <Said message={message} answers={callOf(message, place)} />
          </li>
        ))}
      </ol>
    </>
  );
}

/** `shown` is how many characters of its text are not folded away. */
export function Said({ message, answers, shown }: { message: Message; answers?: ToolCall; shown?: number }) {
  const { text, thinking, images = [], tool_calls = [], tool_name, tool_call_id } = message;
  const call = answers ? spell(answers) : (tool_name ?? tool_call_id);
  return (
    <>
      {call && (
        <div className="aside">
          <em>Answers</em> <LongText text={call} className="said mono" />
        </div>
      )}
      {thinking && (
        <div className="aside" role="note" aria-label="Thinking">
          <em>Thinking</em> <LongText text={thinking} className="said" />
        </div>
      )}
      <LongText text={text} className="said" shown={shown} />
      {[...images.entries()].map(
        ([order, image]) => inlineImage.test(image) && <img key={order} src={image} alt={`Attachment ${order + 1}`} />,
      )}
      {[...tool_calls.entries()].map(([order, asked]) => (
        <div key={order} className="mono">
          <LongText text={spell(asked)} className="said" />
        </div>
      ))}
    </>
  );
}
