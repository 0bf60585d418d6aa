// What the Node.js apps share: the recorder's brief, the tools' work, and the report of the run.

import { appendFileSync } from "node:fs";

interface Brief {
  scenario: string;
  question: string;
  user: string;
  conversation: string;
  instructions: { planner: string; researcher: string };
  weather: Record<string, { result?: string; error?: string; fatal?: boolean }>;
}

export const brief: Brief = JSON.parse(setting("BRIEF"));

/** A mistake that the model is told of, so that it can try again. */
export class UnknownCity extends Error {}

/** The framework told the app that the run waits for a person. */
export class Interrupted extends Error {}

export function setting(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set; the recorder starts this app`);
  return value;
}

export function getWeather(city: string): string {
  const behaviour = brief.weather[city];
  report({ tool: { name: "get_weather", arguments: { city }, ...behaviour } });
  if (behaviour.result === undefined) throw new (behaviour.fatal ? Error : UnknownCity)(behaviour.error);
  return behaviour.result;
}

/** Runs the agent, reports how it ended, and returns what the user would be told. */
export async function observe(run: () => Promise<string>): Promise<string> {
  try {
    const text = await run();
    report({ outcome: "answered", text });
    return text;
  } catch (error) {
    console.error(error);
    report(error instanceof Interrupted ? { outcome: "interrupted" } : { outcome: "crashed", text: String(error) });
    return "Sorry, something went wrong.";
  }
}

export function report(entry: object): void {
  appendFileSync(setting("REPORT"), `${JSON.stringify(entry)}\n`);
}
