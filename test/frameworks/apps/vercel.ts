// The AI SDK's agents, which are the same in versions 6 and 7 but for the options that switch telemetry on.

import { once } from "node:events";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import type Express from "express";
import { z } from "zod";
import { brief, getWeather, Interrupted, observe, UnknownCity } from "./harness.ts";

type Identify = (agent: string, user: string, conversation: string) => object;

const model = openai("gpt-5-mini");
const inputSchema = z.object({ city: z.string() });
const get_weather = tool({ inputSchema, execute: async ({ city }) => getWeather(city) });
const book_hotel = tool({ inputSchema, needsApproval: true, execute: async () => "booked" });

/** The SDK tells the model of any error in a tool, so the app itself must stop at one that cannot be mended. */
function fatalError(content: { type: string; error?: unknown }[]): unknown {
  return content.find((part) => part.type === "tool-error" && !(part.error instanceof UnknownCity))?.error;
}

async function run(identify: Identify): Promise<string> {
  const researcher = tool({
    inputSchema: z.object({ task: z.string() }),
    execute: async ({ task }) => {
      const result = await generateText({
        model,
        system: brief.instructions.researcher,
        prompt: task,
        tools: { get_weather },
        stopWhen: stepCountIs(5),
        ...identify("researcher", brief.user, brief.conversation),
      });
      return result.text;
    },
  });
  const options = {
    model,
    system: brief.instructions.planner,
    prompt: brief.question,
    tools: { get_weather, book_hotel, researcher },
    stopWhen: [
      stepCountIs(brief.scenario === "step-limit" ? 2 : 5),
      ({ steps }: { steps: { content: { type: string }[] }[] }) => steps.some((step) => fatalError(step.content)),
    ],
    ...identify("planner", brief.user, brief.conversation),
  };
  if (brief.scenario === "stream") return await streamText(options).text;

  const result = await generateText(options);
  const error = fatalError(result.content);
  if (error) throw error;
  if (result.content.some((part) => part.type === "tool-approval-request")) throw new Interrupted();
  if (result.finishReason === "tool-calls") throw new Error("the agent ran out of steps");
  return result.text;
}

/** The handler catches the crash and answers 200, so its own span shows nothing wrong. */
async function serveOnce(identify: Identify): Promise<void> {
  // OpenTelemetry patches only what is required after it has started.
  const express: typeof Express = createRequire(import.meta.url)("express");
  const server = express()
    .post("/chat", async (_, response) => {
      response.json({ reply: await observe(() => run(identify)) });
    })
    .listen(0, "127.0.0.1");
  await once(server, "listening");
  const reply = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/chat`, { method: "POST" });
  await reply.text();
  server.close();
}

export async function play(identify: Identify): Promise<void> {
  await (brief.scenario === "web-crash" ? serveOnce(identify) : observe(() => run(identify)));
}
